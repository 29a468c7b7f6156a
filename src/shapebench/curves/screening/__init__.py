"""Finding the shapes that would ruin a model, before it is fitted. `docs/fitting.md` describes each test."""
