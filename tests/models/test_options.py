"""Whose value an option takes: the config's, the backbone's or the recipe's."""

import json

import numpy as np
import pytest
import torch

from nodehone.core.options import declared_options
from nodehone.models.declaration import BACKBONES, RECIPES, Backbone, model_options

from support import query, run_study, tiny_experiment

BY_DESCENT = [recipe for recipe in RECIPES.entries().values() if not recipe.only_for]
DEFAULTS = {"hidden": 32, "layers": 1, "dropout": 0.2, "batch_norm": False, "epochs": 7}


def narrow(features, outputs, *, hidden=32, layers=1, dropout=0.2, batch_norm=False, epochs=7):
    class Narrow(torch.nn.Sequential):
        def forward(self, x, edge_index):
            return super().forward(x)

    return Narrow(torch.nn.Linear(features, hidden), torch.nn.Linear(hidden, outputs))


@pytest.mark.parametrize("recipe", BY_DESCENT, ids=lambda recipe: recipe.name)
def test_no_recipe_changes_the_defaults_of_a_plug_in(recipe):
    options = model_options(Backbone("narrow", narrow), recipe, "cora", {}, "here")
    assert {name: options[name] for name in DEFAULTS} == DEFAULTS


def test_the_config_comes_first_and_a_recipe_fills_what_has_no_default():
    def build(features, outputs, *, hidden, layers=5, dropout=0.2): ...

    own = Backbone("own", build, settings=lambda recipe, dataset: {"layers": 4, "dropout": 0.3})
    options = model_options(own, RECIPES.get("pts"), "cora", {"dropout": 0.1}, "here")
    assert (options["hidden"], options["layers"], options["dropout"]) == (256, 4, 0.1)


@pytest.mark.parametrize("name", sorted({*BACKBONES.entries()} - {"logistic", "boosted"}))
def test_a_built_in_backbone_takes_the_shape_of_each_recipe(name):
    backbone = BACKBONES.get(name)
    for recipe in (recipe for recipe in BY_DESCENT if recipe.settings):
        expected = recipe.settings(name, "cora")
        expected = expected | (backbone.settings(recipe.name, "cora") if backbone.settings else {})
        options = model_options(backbone, recipe, "cora", {}, "here")
        for option in expected.keys() & declared_options(backbone.build):
            assert options[option] == expected[option], (recipe.name, option)


def test_runs_shows_the_options_with_which_a_plug_in_was_trained(tmp_path, monkeypatch):
    monkeypatch.setitem(BACKBONES._entries, "narrow", Backbone("narrow", narrow))
    run_study(tmp_path, tiny_experiment(backbones=[{"name": "narrow", "patience": 9}]))
    sql = "SELECT output, details -> 'options' FROM runs WHERE stage = 'train'"
    ((output, options),) = query(tmp_path, sql)
    with np.load(tmp_path / output) as weights:
        assert (32, 8) in [weights[name].shape for name in weights if name != "header.json"]
    of_recipe = {"learning_rate": 0.01, "weight_decay": 5e-4, "patience": 9}
    of_recipe |= {"normalize": False, "optimizer": "adam"}
    assert json.loads(options) == DEFAULTS | of_recipe
