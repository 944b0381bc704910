"""What an editor and `help()` show of the trainers and configs."""

import inspect
from dataclasses import fields

import pytest
from trl import GRPOConfig, GRPOTrainer

from truthful_trl.core.registry import BUILT_IN, method_spec


@pytest.mark.parametrize("method", BUILT_IN)
def test_a_trainer_spells_out_trls_arguments_and_documents_its_own(method):
    trainer = method_spec(method).trainer_class
    ours, stock = (list(inspect.signature(kind).parameters.values()) for kind in (trainer, GRPOTrainer))
    assert [(p.name, p.default, p.kind) for p in ours[: len(stock)]] == [(p.name, p.default, p.kind) for p in stock]
    assert all(p.annotation is not p.empty for p in ours)
    assert all(p.kind is p.KEYWORD_ONLY and f"{p.name} (`" in trainer.__doc__ for p in ours[len(stock) :])
    assert trainer.__mro__.index(GRPOTrainer) <= 3


@pytest.mark.parametrize("method", BUILT_IN)
def test_a_config_documents_each_field_that_trl_lacks(method):
    config = method_spec(method).trainer_class.config_class
    added = {field.name for field in fields(config)} - {field.name for field in fields(GRPOConfig)}
    assert [name for name in added if f"\n    {name} (defaults to " not in config.__doc__] == []
    assert "judge_timeout (defaults to `60.0`):\n        Seconds for one attempt" in config.__doc__


@pytest.mark.parametrize(("method", "role"), [("truthrl", "verifier"), ("rlcr", "verifier"), ("rubric", "teacher")])
def test_a_trainer_refuses_a_judge_for_a_role_that_it_lacks(method, role):
    with pytest.raises(TypeError, match=role):
        method_spec(method).trainer_class("unused", **{role: print})
