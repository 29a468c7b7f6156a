from . import methods as methods, quality as quality, truths as truths
from ._version import __version__ as __version__
from .assignment import linear_sum_assignment as linear_sum_assignment
from .benchmark.challenge import Challenge as Challenge, Key as Key, generate as generate
from .benchmark.comparison import compare as compare, measure_floor as measure_floor
from .benchmark.files import (
    load_challenge as load_challenge,
    load_key as load_key,
    load_landmarks as load_landmarks,
    save_challenge as save_challenge,
    save_key as save_key,
    save_landmarks as save_landmarks,
)
from .benchmark.result import Protocol as Protocol, Score as Score
from .benchmark.rounds import Floor as Floor
from .benchmark.sample_sets import SampleComparison as SampleComparison, compare_samples as compare_samples
from .benchmark.scoring import evaluate as evaluate, score as score
from .curves.fitting import (
    model_from_landmarks as model_from_landmarks,
    model_from_outlines as model_from_outlines,
)
from .curves.readers.read import read_shapes as read_shapes
from .distances import (
    jaccard_distance_matrix as jaccard_distance_matrix,
    matching_distance as matching_distance,
    paired_distances as paired_distances,
)
from .errors import (
    DeviceError as DeviceError,
    FormatError as FormatError,
    InputError as InputError,
    LandmarkError as LandmarkError,
    MethodError as MethodError,
    MissingExtraError as MissingExtraError,
    ScreeningError as ScreeningError,
    ShapebenchError as ShapebenchError,
)
from .io.model_file import save_model as save_model
from .io.shapes import Shapes as Shapes
from .model import PointDistributionModel as PointDistributionModel
from .overlap.matching import Matching as Matching
from .report.writer import write_report as write_report
from .specimens.correspond import correspond as correspond
from .specimens.result import Specimens as Specimens
from .study.ranking import rank as rank
from .study.results import Study as Study
from .study.runner import run_study as run_study
from .study.store import load_study as load_study
from .surfaces.fitting import model_from_surfaces as model_from_surfaces
from .surfaces.mesh import Mesh as Mesh, Surfaces as Surfaces, Volume as Volume
from .surfaces.readers.landmarks import read_landmarks_3d as read_landmarks_3d
from .surfaces.readers.read import read_surfaces as read_surfaces
from .surfaces.readers.statismo import read_statismo as read_statismo
from .truths import load_model as load_model
