"""Where the JavaScript package's modules and WebAssembly are, for pages that decode in the browser."""

from importlib import resources
from pathlib import Path

JS_FOLDER = Path(str(resources.files("melwire.js") / "index.js")).parent
