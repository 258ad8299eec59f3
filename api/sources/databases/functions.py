"""The names that may stand before a bracket in a query. Any other is refused.

PostgreSQL's list is short because its catalog says which functions are immutable (`ServerInfo.functions`).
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
xml xmlelement xmlforest xmlconcat xmlexists xmlparse xmlserialize version current_database current_schema
convert enum_first enum_last enum_range jsonb_path_exists_tz jsonb_path_query_tz jsonb_path_query_first_tz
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
crc32c json_detailed json_normalize lengthb uncompress weight_string
"""

_TRINO = """
match_recognize classifier last match_number pattern permute prev
system bernoulli unnest map if try try_cast format normalize listagg of columns json_array json_exists json_object
json_query json_table json_value version typeof uuid
any_value approx_distinct approx_most_frequent approx_percentile approx_set arbitrary array_agg avg bool_and bool_or
checksum corr count count_if covar_pop covar_samp every geometric_mean histogram kurtosis map_agg map_union max
max_by merge min min_by multimap_agg numeric_histogram qdigest_agg quantile_at_value reduce_agg regr_intercept
regr_slope skewness stddev stddev_pop stddev_samp sum tdigest_agg value_at_quantile values_at_quantiles var_pop
var_samp variance
cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
abs acos asin atan atan2 beta_cdf bit_count bitwise_and bitwise_and_agg bitwise_left_shift bitwise_not bitwise_or
bitwise_or_agg bitwise_right_shift bitwise_xor cbrt ceil ceiling cos cosh cosine_distance cosine_similarity degrees
dot_product e euclidean_distance exp floor from_base infinity inverse_beta_cdf inverse_normal_cdf is_finite
is_infinite is_nan ln log log10 log2 mod nan normal_cdf pi pow power radians rand random round sign sin sinh sqrt
t_cdf t_pdf tan tanh to_base truncate width_bucket wilson_interval_lower wilson_interval_upper
chr codepoint concat concat_ws crc32 format_number from_base32 from_base64 from_base64url from_hex from_utf8
hamming_distance length levenshtein_distance lower lpad ltrim luhn_check md5 murmur3 parse_data_size regexp_count
regexp_extract regexp_extract_all regexp_like regexp_position regexp_replace regexp_split replace reverse rpad rtrim
sha1 sha256 sha512 soundex split split_part split_to_map split_to_multimap starts_with strpos substr to_base32
to_base64 to_base64url to_hex to_utf8 translate upper url_decode url_encode url_extract_fragment url_extract_host
url_extract_parameter url_extract_path url_extract_port url_extract_protocol url_extract_query word_stem xxhash64
from_big_endian_32 from_big_endian_64 to_big_endian_32 to_big_endian_64
at_timezone current_timezone date date_add date_diff date_format date_parse date_trunc day day_of_month day_of_week
day_of_year dow doy format_datetime from_iso8601_date from_iso8601_timestamp from_iso8601_timestamp_nanos
from_unixtime from_unixtime_nanos hour human_readable_seconds last_day_of_month millisecond minute month now
parse_datetime parse_duration quarter timezone timezone_hour timezone_minute to_iso8601 to_milliseconds to_unixtime
week week_of_year with_timezone year year_of_week yow
all_match any_match array_distinct array_except array_first array_histogram array_intersect array_join array_last
array_max array_min array_position array_remove array_sort array_union arrays_overlap cardinality combinations
contains contains_sequence element_at flatten map_concat map_entries map_filter map_from_entries map_keys map_values
map_zip_with multimap_from_entries ngrams none_match reduce repeat sequence shuffle slice transform transform_keys
transform_values trim_array zip zip_with
is_json_scalar json_array_contains json_array_get json_array_length json_extract json_extract_scalar json_format
json_parse json_size
great_circle_distance st_area st_astext st_buffer st_centroid st_contains st_distance st_geometryfromtext
st_geomfrombinary st_intersects st_length st_point st_polygon st_within st_x st_y to_spherical_geography
"""

ALLOWED = {
    dialect: frozenset((_SYNTAX + names).split())
    for dialect, names in {"postgres": _POSTGRES, "mysql": _MYSQL, "trino": _TRINO}.items()
}
