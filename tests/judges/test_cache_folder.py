import stat

from truthful_trl.judges.server.cache import VerdictCache


def test_a_new_cache_is_private_and_a_folder_that_was_made_to_share_stays_so(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o775)
    for name, mode in (("new/verdicts", 0o700), ("shared", 0o775)):
        cache = VerdictCache(tmp_path / name)
        cache.put("abc", {"verdict": "correct"})
        assert cache.get("abc") == {"verdict": "correct"}
        assert stat.S_IMODE(cache.folder.stat().st_mode) == mode
