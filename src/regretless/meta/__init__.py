"""Learners made of learners."""

from typing import TYPE_CHECKING

from regretless.core.exports import on_first_use

if TYPE_CHECKING:
    from regretless.meta.auto import Auto
    from regretless.meta.corrected import Corrected
    from regretless.meta.debiased import Debiased
    from regretless.meta.doubling import Doubling
    from regretless.meta.forgetting import Forgetting
    from regretless.meta.screened import Screened
    from regretless.meta.shared import Shared
    from regretless.meta.stack import Stack

__all__ = ["Auto", "Corrected", "Debiased", "Doubling", "Forgetting", "Screened", "Shared", "Stack"]
__getattr__, __dir__ = on_first_use(__name__)
