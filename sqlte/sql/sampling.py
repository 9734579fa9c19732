"""SQL that may give other rows or values each time that it is read."""

import re

import sqlglot

PER_CALL = re.compile(
    r"rand(om|n|str|32|64|canonical|constant|uniform|normal|_canonical)?|random_(bytes|normal)|random(blob|string)"
    r"|uniform|shuffle|(array_?|list_)shuffle|crypt_gen_random|setseed"
    r"|uuid(v[47]|_short|_string|_generate_v[14])?|gen_random_(uuid|bytes)|generate_?uuid(v[47])?|new(sequential)?id"
    r"|nextval|currval|setval|seq[1248]|monotonically_increasing_id|rownumberin(allblocks|block)|spark_partition_id"
    r"|clock_timestamp|timeofday|nowinblock|current_query(_id)?|current_(connection|transaction)_id"
)
_SAMPLING_METHODS = ("bernoulli", "system", "block", "row", "reservoir")


def is_sampled(sql: str, dialect: str) -> bool:
    """Judged by the words alone, since a warehouse takes queries that sqlglot cannot parse."""
    tokens = sqlglot.tokenize(sql, read=dialect)
    words = ["'" if token.token_type.name in ("STRING", "IDENTIFIER") else token.text.lower() for token in tokens]
    for before, word, after, then in zip(["", *words], words, [*words[1:], ""], [*words[2:], "", ""], strict=False):
        if after == "(" and PER_CALL.fullmatch(word):
            return True
        if word == "tablesample" or (before, word) == (".", "nextval"):
            return True
        sized = after == "(" or after[:1].isdigit() or (after in _SAMPLING_METHODS and then == "(")
        if word == "sample" and (before == "using" or sized):
            return True
    return False
