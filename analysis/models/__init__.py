"""Models of attention. Importing this package does not import PyTorch."""

from gazelab.analysis.models.bottom_up import centre_bias, itti_koch
from gazelab.analysis.models.maps import ModelMap, ModelRun
from gazelab.analysis.models.run import run_model
from gazelab.analysis.models.vehicles import model_vehicles

__all__ = ["ModelMap", "ModelRun", "centre_bias", "itti_koch", "model_vehicles", "run_model"]
