"""The names that may stand before a bracket in a query. Any other is refused.

PostgreSQL and Trino also say which of their functions only compute a value (`About.functions`). MySQL cannot.
"""

_SYNTAX = """
all and any array as asymmetric between both by case cast coalesce cube distinct else escape except exists extract
filter first for from greatest group grouping having in intersect interval is join lateral leading least like limit
next not nullif offset on or over overlaps placing position range rollup row rows select sets some substring
symmetric then to trailing trim union using values when where zone groups
current_date current_time current_timestamp localtime localtimestamp
bit char character dec decimal float numeric precision second time timestamp varchar varying
"""

_POSTGRES = """
ilike similar materialized system bernoulli repeatable variadic normalize overlay varbit
age array_to_json array_to_string clock_timestamp concat concat_ws convert_from convert_to date date_add date_part
date_subtract date_trunc format gen_random_uuid generate_series json_agg json_array json_arrayagg json_build_array
json_build_object json_exists json_object json_object_agg json_objectagg json_populate_record json_populate_recordset
json_query json_table json_to_record json_to_recordset json_value jsonb_agg jsonb_build_array jsonb_build_object
jsonb_object_agg jsonb_populate_record jsonb_populate_recordset jsonb_to_record jsonb_to_recordset columns length
make_timestamptz money now pg_typeof phraseto_tsquery plainto_tsquery quote_literal quote_nullable random
random_normal row_to_json statement_timestamp text timestamptz timetz timezone to_char to_date to_json to_jsonb
to_number to_timestamp to_tsquery to_tsvector transaction_timestamp ts_headline unaccent websearch_to_tsquery name
xml xmlelement xmlforest xmlconcat xmlexists xmlparse xmlserialize version current_database
"""

_MYSQL = """
against binary columns datetime div double index int integer key match mod nchar of partition regexp rlike separator
straight_join xor bigint smallint tinyint
avg bit_and bit_or bit_xor count group_concat json_arrayagg json_objectagg max median min percentile_cont
percentile_disc std stddev stddev_pop stddev_samp sum var_pop var_samp variance any_value
cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
if ifnull isnull nvl nvl2 convert
abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor ln log log10 log2 pi pow power
radians rand round sign sin sqrt tan truncate
ascii bin bit_length char_length character_length charset chr collation concat concat_ws elt export_set field
find_in_set format from_base64 hex insert instr lcase left length locate lower lpad ltrim make_set md5 mid
natural_sort_key oct octet_length ord quote regexp_instr regexp_like regexp_replace regexp_substr repeat replace
reverse right rpad rtrim sformat sha sha1 sha2 soundex space strcmp substr substring_index to_base64 to_char ucase
unhex upper uuid bin_to_uuid uuid_to_bin is_uuid inet_aton inet_ntoa inet6_aton inet6_ntoa is_ipv4 is_ipv6
add_months adddate addtime convert_tz curdate curtime date date_add date_format date_sub datediff day dayname
dayofmonth dayofweek dayofyear from_days from_unixtime get_format hour last_day makedate maketime microsecond minute
month monthname now period_add period_diff quarter sec_to_time str_to_date subdate subtime sysdate time_format
time_to_sec timediff timestampadd timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp
week weekday weekofyear year yearweek
json_array json_array_append json_array_insert json_compact json_contains json_contains_path json_depth json_equals
json_exists json_extract json_insert json_keys json_length json_merge json_merge_patch json_merge_preserve
json_object json_overlaps json_pretty json_query json_quote json_remove json_replace json_search json_set json_table
json_type json_unquote json_valid json_value extractvalue
point st_area st_asgeojson st_astext st_aswkt st_buffer st_centroid st_contains st_distance st_distance_sphere
st_geomfromtext st_intersects st_latitude st_length st_longitude st_srid st_within st_x st_y version database
"""

_TRINO = """
system bernoulli unnest map if try try_cast format normalize listagg of columns
json_array json_exists json_object json_query json_table json_value version rand random shuffle uuid
"""

ALLOWED = {
    dialect: frozenset((_SYNTAX + names).split())
    for dialect, names in {"postgres": _POSTGRES, "mysql": _MYSQL, "trino": _TRINO}.items()
}
