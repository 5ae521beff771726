"""Words too common to make a telling rule. Negations are not among them."""

_ENGLISH = """
    about am an and are as at be been being by did do does for from had has have he her him his
    in into is it its of on onto or she so than that the their them then there these they this
    those to was were which with
"""
_CHINESE = (
    "的 地 得 了 着 过 是 在 和 与 及 或 之 把 被 这 那 这个 那个 他 她 它 他们 啊 吧 呢 呀 嘛"
)
STOP_WORDS = frozenset([*_ENGLISH.split(), *_CHINESE.split()])
