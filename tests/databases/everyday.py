"""The SQL of everyday analysis, which the guard must let through. Each query gives at least one row."""

EVERYDAY = {
    "all": [
        """WITH totals(site, total) AS (SELECT site, sum(amount) FROM sales GROUP BY site) /* it's fine; */
        SELECT site, round(100.0 * total / nullif(sum(total) OVER (), 0), 1), rank() OVER (ORDER BY total DESC)
        FROM totals WHERE site NOT IN ('into', 'for update') AND EXISTS (SELECT 1 FROM hundred) ORDER BY (total)""",
        """(SELECT CAST(amount AS decimal(12, 1)) AS x, extract(year FROM day) AS y, trim(BOTH 'N' FROM site) AS z
        FROM sales s LEFT JOIN (SELECT n AS id FROM hundred) h USING (id)) UNION ALL (SELECT 1, 2, 'a')""",
        """SELECT CASE WHEN (id > 1) THEN (1) ELSE (0) END AS a, substring(site FROM 1 FOR 2) AS b, sys.id,
        avg(amount) OVER (ORDER BY day ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS pg_13 FROM sales AS sys""",
    ],
    "postgres": [
        """SELECT date_trunc('month', day)::date, to_char(min(day), 'Mon'), count(*) FILTER (WHERE site ILIKE '%n%'),
        percentile_cont(0.5) WITHIN GROUP (ORDER BY amount), string_agg(DISTINCT site, ', ' ORDER BY site),
        corr(id, amount), mode() WITHIN GROUP (ORDER BY site), age(now(), max(day))
        FROM public.sales GROUP BY ROLLUP (1)""",
        """SELECT DISTINCT ON (site) site, g.n, amount::numeric(8, 1), id = ANY (ARRAY[1, 2]), site ~* '^n',
        jsonb_build_object('a', id) ->> 'a', day + INTERVAL '1 day', now() AT TIME ZONE 'UTC', E'it\\'s', $$a'b$$,
        concat_ws('-', split_part(site, ' ', 1), length(site)), width_bucket(amount, 0, 20, 4), (ARRAY[1, 2])[1:1]
        FROM sales CROSS JOIN LATERAL generate_series(1, id) AS g(n) FETCH FIRST 3 ROWS ONLY""",
        "SELECT v.name, v.date, r.a FROM (VALUES (1, 2)) v(name, date), jsonb_to_record('{\"a\": 1}') AS r(a int)",
        "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r",
        "SELECT count(*) FROM sales TABLESAMPLE BERNOULLI (50) REPEATABLE (1)",
    ],
    "mysql": [
        """SELECT date_format(day, '%Y-%m') AS `the month`, group_concat(DISTINCT site ORDER BY site SEPARATOR ', '),
        sum(IF(site REGEXP '^N', amount, 0)), timestampdiff(DAY, min(day), curdate()), stddev_samp(amount) # why's
        FROM sales GROUP BY `the month` WITH ROLLUP""",
        """SELECT ifnull(site, "it's"), date_add(day, INTERVAL 1 MONTH), CAST(id AS UNSIGNED), id DIV 2, 1--1 AS 2nd,
        CONVERT(site USING utf8mb4), json_unquote(json_extract('{"a": 1}', '$.a')), 'it\\'s', left(site, 1), .5,
        str_to_date('01/02/2025', '%d/%m/%Y'), site LIKE BINARY 'N%', 0x41, yearweek(day, 3) FROM sales LIMIT 1, 2""",
        "SELECT n FROM json_table('[1]', '$[*]' COLUMNS (n decimal(4, 1) PATH '$')) AS j",
        "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r",
    ],
    "trino": [
        """SELECT date_trunc('month', day), approx_distinct(site), approx_percentile(id, 0.5), max_by(site, amount),
        count(*) FILTER (WHERE regexp_like(site, '^N')), array_join(array_agg(site), ', '), count_if(id > 1),
        listagg(site, ',') WITHIN GROUP (ORDER BY site) FROM sales GROUP BY 1""",
        """SELECT TRY_CAST(site AS double), try(1 / 0), date_diff('day', day, current_date), day + INTERVAL '1' DAY,
        transform(ARRAY[1, 2], x -> x + 1), format('%s', id), CAST(ROW(1) AS ROW(a integer)).a, t.n, DECIMAL '1.5'
        FROM sales CROSS JOIN UNNEST(sequence(1, 2)) WITH ORDINALITY AS t(n, place) OFFSET 1 LIMIT 2""",
    ],
}
