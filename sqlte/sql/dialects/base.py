"""The primitives, with their standard SQL where there is one.

Each is a `str.format` template in which `{0}` and `{1}` stand for SQL expressions whose types are unknown. So every
branch of a template must compile for every type. dbt reads them too, and its Fusion engine takes no other braces.
"""

import re
from dataclasses import dataclass

TEXT_TIME = "'sqlte: time holds text; cast it to a date, a timestamp or a number'"

# A number as programs print it: 7.0 or 1e-05, but not 007. The exponent is such that no cast overflows.
NUMBER = "'^-?((0|[1-9][0-9]*)([.][0-9]+)?|[1-9]([.][0-9]+)?[eE][-+]?[12]?[0-9]?[0-9])$'"
SAVEPOINT = ("SAVEPOINT {0}", "ROLLBACK TO SAVEPOINT {0}", "RELEASE SAVEPOINT {0}")
TOUCH = "UPDATE {0} SET sqlte_n = 0 WHERE sqlte_count = 0"  # changes nothing, but counts as writing
TEMPORARY = "CREATE TEMPORARY TABLE {table} AS\n{steps}\n{select}"
DROP_AND_RENAME = ("DROP TABLE {table}", "ALTER TABLE {draft} RENAME TO {name}")


def lines(*parts: str) -> str:
    """A long template, as it stands in a SELECT list: broken after each part, and wherever a line would be too long."""
    broken = []
    for part in "\n".join(parts).splitlines():
        line, *words = re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", part)
        for word in words:
            if len(f"{line} {word}".replace("{0}", "t.a_column_or_an_expression")) > 130:
                broken.append(line)
                line = word
            else:
                line += " " + word
        broken.append(line)
    return "\n      ".join(broken)


@dataclass(frozen=True)
class Dialect:
    name: str
    adapters: tuple[str, ...] = ()  # dbt's names for it
    executed_on: str = ""  # the engines that the parity suite runs it on

    # Names and literals. Python leaves most of this to sqlglot; dbt, which has none, reads it here.
    quotes: tuple[str, str, str] = ('"', '"', '""')  # opening, closing, and the closing one escaped
    case: str = ""  # what an unquoted name is folded to
    lowers_names: bool = False  # quoted ones too
    plain_names: bool = False  # no outer spaces, and nothing beyond U+FFFF
    variables: bool = False  # whether ${x} is substituted, even between quotes
    backslashes: bool = False  # whether a backslash escapes in a string
    continued_lines: bool = False  # whether a backslash at the end of a line joins it to the next, even in a string
    apostrophe: str = "''"  # as it is written in a string
    string_prefix: str = ""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    largest: str = "1e308"

    # Types.
    double: str = "CAST({0} AS DOUBLE)"
    integer: str = "CAST({0} AS BIGINT)"
    text: str = "CAST({0} AS VARCHAR)"
    short_text: str = "CAST({0} AS VARCHAR(255))"
    boolean: str = "CAST({0} AS BOOLEAN)"
    date: str = "CAST({0} AS DATE)"
    timestamp: str = "CAST({0} AS TIMESTAMP)"
    nullable: str = "{0}"
    flag: str = "CAST({0} AS INTEGER)"  # a condition as 1, 0 or NULL
    concat: str = "{0} || {1}"  # two texts, neither NULL
    untyped: bool = False  # whether a column may hold text among its numbers

    # Categories are grouped by `key` and joined by `same`: together exact, NULL-safe, and fit for a hash join.
    # Numbers are equal by value, and text byte for byte. Two columns' keys may meet only if their `kind` is equal.
    key: str = "{0}"
    own_key: str = ""  # where there is one, a shorter and faster key for comparing a column only with itself
    text_key: str = ""  # where there is one, a shorter one for text that is not NULL
    integer_key: str = ""  # a faster one yet, for a column that is known to hold integers
    same: str = "{0} IS NOT DISTINCT FROM {1}"
    kind: str = ""  # of a value that is not NULL: 'text', 'number', or a name for some other family
    # Where the engine compares an exact number with a double as two doubles: 'double' for one, 'exact' for a value that
    # would lose digits by that, and NULL for the rest. Two columns' keys may not meet if they have one of each.
    rounding: str = ""
    # A value as text that compares exactly, or NULL. A boolean is 1 or 0, a date is ISO, and a number is plain decimal
    # with no trailing zeros; a float below 1e-4 or from 1e15 may have an exponent.
    spelling: str = ""
    spelled_number: str = ""  # the double that the text {0} spells, if it fits NUMBER, or else NULL
    exact_text: str = "{0}"  # text of the default collation, never NULL, such that = and GROUP BY go byte for byte
    padded: bool = False  # whether = ignores trailing spaces, so that two spellings need an end marker

    # Numbers.
    # A number as the double of the decimal that it prints as, where a 4-byte float would be widened by its bits.
    printed: str = ""
    finite: str = "{1} BETWEEN -1e308 AND 1e308"  # {0} is the column, {1} the column as a double
    count: str = "COUNT"
    ln: str = "LN"
    mod: str = "{0} % {1}"
    # The floor of {0} / {1}, a positive literal, as a 64-bit integer. However a cast rounds, it is at most one over.
    floor_div: str = lines(
        "(CAST(({0}) / {1} AS BIGINT)",
        "- CASE WHEN CAST(({0}) / {1} AS BIGINT) * {1} > {0} THEN 1 ELSE 0 END)",
    )

    # Folds.
    whole: str = "CAST({0} AS BIGINT)"  # a key, for the integer hash
    sha256: str = ""  # the first 32 bits of SHA-256 of "{1}:" and the spelling of {0}

    # Times. None depends on the session's zone, and a time without a zone counts as UTC.
    microseconds: str = ""  # since 1970
    zoned: str = "{0}"  # a timestamp that is known to have a zone, as `microseconds` takes it
    from_microseconds: str = ""  # a timestamp in UTC, without a zone
    now: str = ""  # in microseconds, the same throughout a statement
    moment: str = ""  # a time or number that only has to be ordered, among those of its `kind`; never text as text
    timeline: str = ""  # as a double: a number itself, and a time in microseconds
    text_times: bool = False  # whether times are kept as ISO text
    fetched_time: str = "{0}"  # a timestamp, such that the driver hands over the right instant
    utc_session: tuple[str, ...] = ()  # a query for the session's zone, a statement that sets it to a literal, and UTC

    # Users' expressions.
    condition_values: bool = True  # whether a condition may stand where a value does
    boolean_categories: bool = True  # whether `key` takes a boolean
    subqueries: bool = True  # whether an expression that holds one can be grouped by and joined on
    shadowing_aliases: bool = False  # whether an output's name hides a table's

    # Statements.
    # An error with the message {0}, a literal, raised only where it is evaluated. To the compiler it is an integer.
    # {1} is any column, which may keep it from being evaluated in advance.
    fail: str = lines("CAST({0}", "|| CASE WHEN RANDOM() = 0 THEN '' ELSE ' ' END AS INTEGER)")
    computed_failure: bool = True  # whether that message may be an expression
    first_rows: str = "SELECT {0} LIMIT {1}"  # {0} is all that follows SELECT
    nested_with: bool = True
    rows: str = "(VALUES{rows}) AS v({names})"  # or "union", for one SELECT a row
    row_field: str = "v.{name}"
    row_struct: bool = False
    create: str = "CREATE TABLE {table} AS\n{steps}\n{select}"
    no_steps: str = ""  # stands for {steps} there, if it cannot do without
    insert: str = "INSERT INTO {table}\n{steps}\n{select}"
    joined: str = "{0}"  # a step, as it stands on either side of a JOIN
    hashed: str = ""  # a lookup {0}, with its column {1} repeated as sqlte_hashed in a way that gets it a hash join
    one_table_keys: bool = False  # whether a join indexes a step only by values that all come from one table
    as_of_same: str = ""  # `same` in an ASOF LEFT JOIN, if it has one
    regroup: bool = False  # category totals by a second GROUP BY instead of a window
    distributed: bool = False  # whether a window with no partition would gather all rows on one worker
    ordered_scan: bool = False  # whether a scan gives rows in the table's order
    catalog_for_schema: bool = False  # whether the first of a name's two parts may be a catalog

    # Transactions and tables.
    begin: str = ""  # opens a transaction over several tables, where a script can have one
    lock: tuple[str, ...] = ()  # inside it, makes other writers of the table of sums {0} wait or fail; readers go on
    savepoint: tuple[str, ...] = ()  # sets {0}; goes back to it; releases it, where there is a statement for that
    keeps_not_null: bool = False  # whether a table made from a query keeps its columns' NOT NULL
    if_missing: str = "IF NOT EXISTS {0}"  # stands as the table's name in `create`
    # Puts the finished table {draft} in the place of {table}, whose last part is {name}.
    # {draft} and {retired} are dropped afterwards.
    swap: tuple[str, ...] = ("ALTER TABLE {table} RENAME TO {retired}", "ALTER TABLE {draft} RENAME TO {table}")

    # Stages: steps that are written as tables.
    prefers_stages: bool = False  # whether `create` is known to gain by them
    temporary: str = ""  # like `create`, for a table that only the session sees
    temporary_name: str = "{0}"
    temporary_schema: bool = False  # whether it needs a schema all the same
    reopens: bool = True  # whether one statement may mention such a table twice
    drop_temporary: str = "DROP TABLE IF EXISTS {0}"
    after_stage: str = ""  # for a {table} that is joined by its {columns}: gathers statistics, or makes an index

    # Limits.
    max_joins: int = 0  # lookups in one SELECT; more are staged
    max_computing_joins: int = 0  # lookups in one SELECT that may compute a key in their condition
    max_staged_joins: int = 0  # the same, for a limit that only tables can lift
    max_steps: int = 0  # the features' steps in one WITH; more are staged
    barrier: str = "{0}"  # round a stage's SELECT, keeps the engine from merging the stages again
    barrier_hint: str = ""  # before it, does the same
    max_name: int = 255  # in bytes
    max_scans: int = 0  # of the input, by an engine that evaluates a step again at each mention
    max_bytes: int = 0
    limit_note: str = ""
