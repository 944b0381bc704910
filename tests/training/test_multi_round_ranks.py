import pytest
import torch
from multi_round_ranks import faithrl
from support import ROOT, SERVED_MODEL, assert_same_update, launch_two_ranks, update_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ranks(tiny_model, real_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    script = ROOT / "tests/multi_round_ranks.py"
    run = launch_two_ranks(script, tiny_model, folder, real_server, SERVED_MODEL)
    assert run.returncode == 0, run.stderr[-4000:]
    return [torch.load(folder / f"results-{rank}.pt") for rank in (0, 1)]


def test_faithrl_with_a_split_group_and_a_rank_with_nothing_to_cut_is_as_on_one_rank(ranks, tiny_model, tmp_path):
    assert all(ranks[0]["cuts"]) and ranks[1]["cuts"] == [0, 0, 0]
    assert torch.equal(ranks[0]["faithrl"], ranks[1]["faithrl"])
    assert_same_update(ranks[0]["faithrl"], update_of(faithrl(tiny_model, tmp_path, ranks=1)))
    assert ranks[0]["faithrl_logs"]["resample/cut"] == 0.5


def test_sopo_on_a_vllm_server_stays_in_step_when_ranks_take_different_numbers_of_turns(ranks):
    assert [rank["turns"] for rank in ranks] == [[3] * 6, [1] * 6]
    assert torch.equal(ranks[0]["served"], ranks[1]["served"]) and ranks[0]["served"].norm() > 0


def test_sopo_with_a_real_teacher(ranks):
    logs = ranks[0]["taught_logs"]
    assert logs["teacher/calls"] >= 1 and logs["teacher/failed"] == 0 and logs["hints"] == pytest.approx(1 / 12)
    assert ranks[0]["calls"][1][0].count("<|start|>user") == 2
    assert torch.equal(ranks[0]["taught"], ranks[1]["taught"]) and logs["grad_norm"] > 0
