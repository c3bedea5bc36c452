"""Models of attention. Importing this package does not import PyTorch."""

from gazelab.analysis.models.centre_bias_model import centre_bias
from gazelab.analysis.models.itti_koch_model import itti_koch
from gazelab.analysis.models.model_maps import ModelMap, ModelRun
from gazelab.analysis.models.run_models import run_model

__all__ = ["ModelMap", "ModelRun", "centre_bias", "itti_koch", "run_model"]
