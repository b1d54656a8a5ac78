"""What people and their tools call things. A heading is a hint, which the cells must bear out."""

import re
from functools import lru_cache

VECTORS = ("predictions", "features", "embeddings")  # the inputs with many numbers for each node
NODE_LISTS = ("train", "stopped", "val", "calibration", "test", "audit")
BESIDE_EDGES = ("edge_weight", "edge_type", "node_type")
SCORES, FACTS = ("probability", "logit", "score"), ("weight", "time", "group")
# The roles that a user can give the columns of each input, beside `ignore`.
ROLES = {
    "predictions": ("node", *SCORES, "class", "split"),
    "edges": ("source", "target", "weight", "relation"),
    "links": ("node", "link", "weight"),
    "labels": ("node", "label", "split", *FACTS, "audit"),
    **dict.fromkeys(VECTORS[1:], ("node", "feature", "split")),
    **dict.fromkeys(NODE_LISTS, ("node", "split")),
    **{f"label_{fact}": ("node", fact) for fact in FACTS},
}
# These name no column: a workbook's sheet, the order of rows without ids, and a split's value.
SETTINGS = ("sheet", "order", "training")

_NOUN = "(label|class|y|target|category|value)s?(_(id|idx|index|name))?"
_END = "_?(node)?_?(id|idx|index)?"
_LOGIT, _CHANCE = "logits?|log_?odds|raw_formula_val", "log_?p|(log_?)?prob(s|as?|abilit(y|ies))?"
_SCORE = "scores?|raw_prediction|margins?|decision(_function)?|out|output"
_WORD = f"{_LOGIT}|{_CHANCE}|pr?|{_SCORE}|pred|prediction|class"
# What the headings of one model's scores share, as p_cat and p_dog do.
AFFIX = re.compile(rf"^(\w+?_)??({_WORD})(_|(?=\d))(?=.)|_({_LOGIT}|{_CHANCE}|score)$")
# For each role, patterns of a heading's key, from the surest to the least sure.
HEADINGS = {
    "node": (r"(node|vertex)s?_?(id|idx|index|name)?s?", rf"(?!{_NOUN}$|pred)(\w+_)?ids?"),
    "row": (r"|index|idx|level_0|row(_?(id|no|num|number|names?))?",),
    "label": (rf"(?!value)(node_)?{_NOUN}(_true)?|(true|gold|actual)(_?{_NOUN})?|(ground_)?truth",),
    "class": (rf"pred(ict(ed|ion)?)?(_?{_NOUN})?|{_NOUN}_?(pred|predicted|hat)|argmax",),
    "logit": (rf"(\w+_)?({_LOGIT})(_\w+|\d+)?",),
    "probability": (rf"(\w+_)?({_CHANCE})(_\w+|\d+)?|pr?(_\w+|\d+)?",),
    "score": (r"pred(icted|iction)?_score", rf"{_SCORE}|\w+_score|(\w+_)?confidence"),
    "summary": (r"(\w+_)?confidence|max_(prob\w*|logit|score)|entropy|uncertainty|resid\w*",),
    "run": (r"fold|seed|epoch",),
    "centre": (r"mean|estimate|fit|raw_formula_val", r"median|(q|p|quantile)?_?(0_5|50)0*"),
    "quantile": (
        r"(\w+_)?(lo|low|lower|lwr|hi|high|upper|upr)(_\w+)?",
        r"(\w+_)?(q|p|quantile|percentile)_?\d[\d_]*|0_\d+|[1-9]\d(_\d)?|5|2_5",
    ),
    "feature": (r"(\w+_)?(features?|embeddings?|emb|x)",),
    "source": (
        rf"(source|src|from|subject|citing){_END}|(node|id)_?1|start_id\w*",
        rf"(head|start|u|row){_END}|(source|src|from)_\w+",
    ),
    "target": (
        rf"(target|dst|dest|destination|to|object|cited){_END}|(node|id)_?2|end_id\w*",
        rf"(tail|end|v|col){_END}|(target|dst|to)_\w+",
    ),
    "no end": (r"(edge_?)?(id|weight|rel\w*|type|label|key|count|rating|value|data)(_\w+)?",),
    "relation": (r"(relation(ship)?|rel|edge)_?type|relation(ship)?|rel|predicate", "type"),
    "weight": (r"(edge|label|sample|sampling)_?weights?", r"weights?(_(int|long|float|double))?|w"),
    "time": (r"label_?(time|date)|labell?ed_(at|on)", r"time|timestamp|date|datetime", "ts?|year"),
    "group": (r"label_?group", r"group(_?id)?"),
    "audit": (r"(is_?|in_?)?audit(_?mask)?",),
    "split": (r"split", r"role|part|(sub|data)?set"),
    "train": (r"(is_?|in_?)?train(ing)?(_?(mask|set|node))?",),
    "val": (r"(is_?|in_?)?val(id|idation)?(_?(mask|set|node))?",),
    "test": (r"(is_?|in_?)?test(ing)?(_?(mask|set|node))?",),
    "may mark training": (
        r"(\w+_)?(train(ed|ing)?|holdout|held_?out|in_(sample|fit)|split|partition|mask)(_\w+)?",
        r"(is_|in_)?(eval|seen|oos|oot|labell?ed)|(test|val)_(flag|ind)|part_ind|(sub|data)?set",
    ),
}
UNLIKELY = 9  # the rank of a heading that fits none of a role's patterns

# The names of each input among the arrays of an archive. A list of nodes may be a `train_mask`.
ARRAYS = {
    "predictions": "logits log_probs probs probabilities predictions pred out values",
    "edges": "edge_index edges",
    "labels": "y labels label node_labels node_label",
    "stopped": "val_mask val_index val_idx val stopped",
    **dict.fromkeys(VECTORS[1:], "x features node_features node_feat"),
}

UNCOMPUTED = "a formula that was never computed"  # stands for such a cell of a workbook
MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unlabelled", "unlabeled", "?")
TRUTHS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
    **dict.fromkeys(("", *MISSING), ""),
    "audit": "audit",
}


def key_of(heading: str) -> str:
    """``node_id`` for ``nodeId`` or ``Node ID``, and nothing for pandas' and R's row names."""
    if re.fullmatch(r"unnamed: 0(\.\d+)?|\.\.\.1", heading, re.I):
        return ""
    return re.sub(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])", "_", heading).casefold().strip("_")


@lru_cache(2**16)
def rank_of(key: str | None, *roles: str) -> int:
    """How surely a heading with this key suggests one of the ``roles``; 0 is the surest."""
    ranked = (each for role in roles for each in enumerate(HEADINGS.get(role, ())))
    return min((n for n, p in ranked if key is not None and re.fullmatch(p, key)), default=UNLIKELY)
