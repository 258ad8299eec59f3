"""Each engine's SQL: how names and values are written in it, and what the model is told about it."""

import math
import re
from dataclasses import dataclass

from ...sql.quoting import Value

# Words that one of the engines reserves. Quoting a name that did not need it does no harm.
_RESERVED_WORDS = """
accessible add all alter analyse analyze and any array as asc asensitive asymmetric authorization before between
bigint binary blob both by call cascade case cast change char character check collate collation column
concurrently condition constraint continue convert create cross cube cume_dist current_catalog current_date
current_path current_role current_schema current_time current_timestamp current_user cursor database databases
day_hour day_microsecond day_minute day_second deallocate dec decimal declare default deferrable delayed delete
delete_domain_id dense_rank desc describe deterministic distinct distinctrow div do do_domain_ids double drop dual
each else elseif empty enclosed end escape escaped except execute exists exit explain extract false fetch
first_value float float4 float8 for force foreign freeze from full fulltext function generated get grant group
grouping groups having high_priority hour_microsecond hour_minute hour_second if ignore ignore_domain_ids ilike in
index infile initially inner inout insensitive insert int int1 int2 int3 int4 int8 integer intersect interval into
is isnull iterate join json_array json_exists json_object json_query json_table json_value key keys kill lag
last_value lateral lead leading leave left library like limit linear lines listagg load localtime localtimestamp
lock long longblob longtext loop low_priority manual match maxvalue mediumblob mediumint mediumtext middleint
minute_microsecond minute_second mod modifies natural no_write_to_binlog normalize not notnull nth_value ntile
null numeric of offset on only optimize optimizer_costs option optionally or order out outer outfile over overlaps
page_checksum parallel parse_vcol_expr partition percent_rank placing portion precision prepare primary procedure
purge qualify range rank read read_write reads real recursive ref_system_id references regexp release rename
repeat replace require resignal restrict return returning revoke right rlike rollup row row_number rows schema
schemas second_microsecond select sensitive separator session_user set show signal similar skip smallint some
spatial specific sql sql_big_result sql_calc_found_rows sql_small_result sqlexception sqlstate sqlwarning ssl
starting stats_auto_recalc stats_persistent stats_sample_pages stored straight_join symmetric system system_user
table tablesample terminated then tinyblob tinyint tinytext to trailing trigger trim true uescape undo union
unique unlock unnest unsigned update usage use user using utc_date utc_time utc_timestamp values varbinary varchar
varcharacter variadic varying vector verbose virtual when where while window with write xor year_month zerofill
"""
_RESERVED = frozenset(_RESERVED_WORDS.split())


@dataclass(frozen=True)
class SqlLanguage:
    """One engine's SQL dialect."""

    dialect: str
    title: str
    advice: str
    """A few lines for the prompt, on where this dialect differs from what a model tends to write."""
    quote: str
    text_type: str

    def quote_name(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def name_sql(self, name: str) -> str:
        """A name, quoted only if it has to be."""
        bare = re.fullmatch("[a-z][a-z0-9_]*", name) and name not in _RESERVED
        return name if bare else self.quote_name(name)

    def literal(self, value: Value) -> str:
        if value is None or isinstance(value, bool):
            return "NULL" if value is None else str(value).upper()
        if isinstance(value, str):
            if self.dialect == "mysql":
                value = value.replace("\\", "\\\\").replace("\0", "\\0")
            return "'" + value.replace("'", "''").replace("\0", "\ufffd") + "'"
        if isinstance(value, float) and not math.isfinite(value):
            return (
                f"CAST('{repr(value).replace('inf', 'Infinity').replace('nan', 'NaN')}' AS DOUBLE PRECISION)"
            )
        return f"({value!r})" if value < 0 else repr(value)

    def as_text(self, sql: str) -> str:
        return f"CAST({sql} AS {self.text_type})"

    def contains(self, sql: str, text: str) -> str:
        """A test of whether an expression holds this text, in any case."""
        pattern = "%" + re.sub("[!%_]", r"!\g<0>", text) + "%"
        return f"lower({self.as_text(sql)}) LIKE lower({self.literal(pattern)}) ESCAPE '!'"


_POSTGRES = """\
- Dividing integers drops the fraction: write 100.0 * a / b. Guard a divisor with nullif(b, 0).
- round(x, 2) needs a numeric: round(avg(x)::numeric, 2). Round every ratio and average.
- Months: date_trunc('month', day)::date. Hours between timestamps: extract(epoch FROM b - a) / 3600.
- Median: percentile_cont(0.5) WITHIN GROUP (ORDER BY x). Match text in any case with ILIKE.
- Put a name that has capitals or spaces in double quotes. There is no GROUP BY ALL, QUALIFY or TRY_CAST."""
_MYSQL = """\
- Quote names with backticks. Double quotes make text, and || means OR: join text with concat().
- Months: date_format(day, '%Y-%m'). Differences: timestampdiff(MINUTE, a, b). Offsets: day + INTERVAL 1 DAY.
- Put every selected column that is not aggregated in GROUP BY, or it may come from an arbitrary row.
- Text usually compares in any case. Text used as a number silently becomes 0 or its leading digits.
- There is no FULL JOIN, FILTER, ILIKE, QUALIFY, date_trunc or corr. Use sum(CASE ...), and row_number() for a median.
- Every subquery in FROM needs an alias."""
_TRINO = """\
- Tables may be vast: filter on partition and date columns, aggregate, and prefer approx_distinct to count(DISTINCT).
- Dividing integers drops the fraction, and a decimal keeps its scale: write CAST(a AS double) / b.
- Types are strict: compare with DATE '2025-01-31', and convert with CAST or TRY_CAST. There is no :: and no ILIKE.
- Months: date_trunc('month', day). Differences: date_diff('day', a, b). Offsets: day + INTERVAL '1' DAY.
- Median: approx_percentile(x, 0.5), which is an estimate. GROUP BY takes positions or expressions, not aliases."""

LANGUAGES = {
    "postgres": SqlLanguage("postgres", "PostgreSQL", _POSTGRES, '"', "text"),
    "mysql": SqlLanguage("mysql", "MySQL", _MYSQL, "`", "char"),
    "trino": SqlLanguage("trino", "Trino", _TRINO, '"', "varchar"),
}
