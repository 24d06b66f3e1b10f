"""The engine: protocol, compiling, handles, specs, saved state and errors."""

from typing import TYPE_CHECKING

from regretless.core.exports import on_first_use

if TYPE_CHECKING:
    from regretless.core import checks as checks

__getattr__, _ = on_first_use(__name__)
