"""How much memory a fit may use."""

from pathlib import Path

import psutil

from app.settings import Settings

_SHARE = 0.8  # the rest is for the worker, a small fit beside a large one, and perhaps the API


def fit_memory_limit(settings: Settings) -> int:
    if settings.fit_memory_bytes:
        return int(settings.fit_memory_bytes)
    return int(_SHARE * min(psutil.virtual_memory().total, *container_limits(Path("/")), 1 << 62))


def container_limits(root: Path) -> list[int]:
    """The memory limits of this process's control groups and their parents, version 1 or 2."""
    membership, groups = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    files = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                files.append(groups / folder / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(groups / "memory" / folder / "memory.limit_in_bytes")
    texts = [file.read_text().strip() for file in files if file.exists()]
    return [int(text) for text in texts if text != "max"]
