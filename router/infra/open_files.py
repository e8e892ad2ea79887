"""The limit on open files. Each client's connection is one, and a shell often allows only 256 or 1,024."""

import resource

_WANTED = 10_240


def allow_many_open_files(streams: int) -> None:
    """Room for that many event streams and as many other files, as far as the hard limit goes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_WANTED, 2 * streams)
    wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def room_for_streams(wanted: int) -> int:
    """Half of the files at most, so that open streams never keep a turn or a health check out."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return wanted if soft == resource.RLIM_INFINITY else min(wanted, soft // 2)
