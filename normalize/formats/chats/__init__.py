"""Chat exports. Each format says where its messages lie; `log.py` converts and splices."""
