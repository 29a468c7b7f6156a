"""Write each built-in truth to FOLDER/NAME.npz, and print its hash."""

import argparse
import importlib
from pathlib import Path

from ..errors import ShapebenchError
from ..io.model_file import save_model
from ..model import PointDistributionModel
from . import names, package


def generated(name: str) -> PointDistributionModel:
    generator = importlib.import_module(f".{name.replace('-', '_')}", package(name).__name__)
    model: PointDistributionModel = generator.model()
    return model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m shapebench.truths.generators", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=names(), help="write this truth alone")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    options = parser.parse_args()
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        for name in [options.only] if options.only else names():
            model = generated(name)
            save_model(model, options.folder / f"{name}.npz", overwrite=options.overwrite)
            print(f"{name:16}{model.hash}")
    except (OSError, ShapebenchError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
