from .differentiable import loss as loss
from .features import feature_extractor as feature_extractor
from .vectors import debiased_distance as debiased_distance
