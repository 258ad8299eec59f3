"""Search first, then ask "which one?", and understand the reply."""

from .detector import SelectionDetector, SelectionResult, SelectionStrategy
from .state import ClarificationState, ClarificationType, ConversationHandler

__all__ = [
    "ClarificationState",
    "ClarificationType",
    "ConversationHandler",
    "SelectionDetector",
    "SelectionResult",
    "SelectionStrategy",
]
