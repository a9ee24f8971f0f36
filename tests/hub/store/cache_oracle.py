"""Gets files of owner/model through huggingface_hub, prints their folder, and checks that the cache is sound."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download, scan_cache_dir

(folder,) = {Path(hf_hub_download("owner/model", file)).parent for file in sys.argv[1:]}
cache = scan_cache_dir()
assert not cache.warnings, cache.warnings
assert [set(repository.refs) for repository in cache.repos] == [{"main"}]
print(folder, end="")
