"""A figure is held against the rows that its words name. In a sentence, [true|false] gives both versions."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api.analysis.figures import Evidence, check_figures


def result(columns, *rows, sql=""):
    typed = [
        {"name": name, "type": "VARCHAR" if isinstance(cell, str) else "DOUBLE"}
        for name, cell in zip(columns.split(), rows[0], strict=True)
    ]
    return {"result_id": "r1", "sql": sql, "columns": typed, "rows": [*map(list, rows)], "truncated": False}


SITES = result(
    "site receipts total",
    ("Makati Tower", 161, 2841220.4),
    ("Cebu Warehouse", 132, 1975310.15),
    ("Davao Clinic", 104, 1420775.0),
    ("Pier 4", 183, 893673.57),
)
MONTHS = result(
    "month revenue profit",
    ("2024-11-01", 84210, 9100),
    ("2024-12-01", 102470, 15350),
    ("2025-01-01", 79455, -2480),
    ("2025-02-01", 96830, 7720),
)
GRID = result(
    "region product revenue",
    ("North", "Laptops", 143880),
    ("North", "Phones", 186310),
    ("South", "Laptops", 101640),
    ("South", "Phones", 249140),
)
WIDE = result(
    "channel sales_2023 sales_2024 growth_pct", ("Online", 4123, 5389, 30.7), ("Retail", 6551, 6014, -8.2)
)
PLANS = result("plan customers churn_rate", ("Basic", 2410, 0.1851), ("Premium", 820, 0.0573))
HOURS = result("worker hours", ("José Peña", 2015), ("Ana Lim", 1730))
TIED = result("agent deals", ("Ana", 31), ("Ben", 31), ("Carla", 26))
GAPS = result("receipts no_amount no_date", (480, 6, 17))
PAIR = result("region total", ("North", 10.5), ("South", 4.25))
RATINGS = result("rating responses", (5, 486), (4, 372), (3, 168), (2, 87), (1, 87))
TRADE = result("quarter exports_bn balance_bn", ("2024-Q1", 18.4, -3.3), ("2024-Q2", 19.9, 1.2))
STOCK = result("item unit_cost shortfall", ("Bolt", 0.42, 360), ("Bearing", 6.75, 80), ("Belt", 14.2, 42))
YEARS = result("year revenue", (2021, 1842), (2022, 2217), (2023, 2694), (2024, 2581), (2025, 3126))
FUNNEL = result("stage users", ("Visit", 184300), ("Cart", 27645), ("Checkout", 11890), ("Purchase", 6421))
MEDALS = result(
    "team gold silver bronze", ("Arvena", 24, 17, 21), ("Belcourt", 19, 26, 22), ("Estin", 0, 1, 6)
)
BUDGET = result("dept budget actual", ("Legal", 711670, 777770), ("Sales", 431555, 393775))
MARCH = result("total", (5120.5,), sql="FROM t WHERE d >= '2025-03-01' AND d < '2025-04-01'")
SCORERS = result("player goals assists", ("Okafor", 21, 5), ("Brennan", 14, 11), ("Vale", 12, 2))
RENO = result("out_of_stock", (147,), sql="SELECT count(*) FROM stock WHERE warehouse = 'Reno'")
COURIERS = result("courier parcels late_rate", ("Kidlat", 8915, 0.118), ("Bilis", 12480, 0.055))
VISITS = result("booked completed no_shows", (1846, 1493, 217))
CLINICS = result(
    "clinic visits_2023 visits_2024", ("Dental", 2140, 2386), ("Eye", 764, 1625), ("Skin", 1308, 1191)
)
PAGES = result("path load_ms", ("/cart/pay", 3840), ("/search", 2710), ("/help", 1460))
GENRES = result(
    "genre films rating", ("Drama", 86, 7.4), ("Crime", 612, 6.9), ("War", 203, 6.2), ("Horror", 264, 5.3)
)
CEMENT = result("orders largest_order last_order", (37, 92750, "2025-08-19"))
POWER = result(
    "plant generation_mwh cost_musd", ("Agus", 1842, 46.3), ("Tiwi", 2396, 88.7), ("Sual", 3718, 21.4)
)
CROPS = result(
    "crop season tonnes",
    *(("Rice", 2024, 846), ("Rice", 2025, 912), ("Corn", 2024, 523), ("Corn", 2025, 387)),
    *(("Taro", 2024, 131), ("Taro", 2025, 164)),
    sql="SELECT crop, season, sum(tonnes) AS tonnes FROM harvest GROUP BY 1, 2",
)


def alarms(answer, output):
    return [f for f in check_figures(answer, "", [Evidence(output)]) if f["status"] == "unverified"]


def versions(sentence):
    return [re.sub(r"\[([^|\]]*)\|([^|\]]*)\]", rf"\{side}", sentence) for side in (1, 2)]


@pytest.mark.parametrize(
    ("output", "sentence", "expected"),
    [
        (SITES, "**[Makati|Davao]** spent ₱2.84M.", 1420775),
        (SITES, "Cebu filed [132|123] receipts.", 132),
        (SITES, "Pier 4 filed [183|138] receipts.", 183),
        (SITES, "It was ₱1.98M for [Cebu|Davao] and ₱2.84M for Makati.", 1420775),
        (SITES, "[Cebu and Davao|Davao and Cebu] had 132 and 104 receipts, respectively.", 104),
        (SITES, "Makati is ahead of [Cebu|Davao] (₱1.98M).", 1420775),
        (SITES, "[Cebu|Davao] was busy. It filed 132 receipts.", 104),
        (SITES, "1. **Makati**: ₱2.84M\n2. **[Cebu|Davao]**: ₱1.98M", 1420775),
        (SITES, "| Site | Total (₱M) |\n|---|---|\n| Makati | 2.84 |\n| [Cebu|Davao] | 1.98 |", 1420775),
        (SITES, "[Makati|Cebu] has the highest total.", 2841220.4),
        (SITES, "Davao has the [fewest|most] receipts, at 104.", 183),
        (SITES, "Cebu spent 39% [more|less] than Davao.", 39.0305),
        (SITES, "Ang [Makati|Cebu] ang may pinakamalaking gastos.", 2841220.4),
        (SITES, "May [132|123] na resibo ang Cebu.", 132),
        (MONTHS, "Revenue was $102,470 in [December|November] 2024.", 84210),
        (MONTHS, "Revenue [fell|rose] 22.5% in January.", -22.4602),
        (MONTHS, "[Bumaba|Tumaas] nang 22.5% ang kita noong Enero.", -22.4602),
        (MONTHS, "Revenue [grew|shrank] from $84,210 to $96,830.", 12620),
        (MONTHS, "January ended with a [loss|profit] of $2,480.", -2480),
        (MONTHS, "February's profit was [|-]$7,720.", 7720),
        (GRID, "### [North|South]\n- Phones: $186,310", 249140),
        (GRID, "| | Laptops | Phones |\n|-|-|-|\n| South | [101,640|143,880] | 249,140 |", 101640),
        (WIDE, "Online sold 5,389 in [2024|2023].", 4123),
        (WIDE, "Retail [declined|grew] 8.2%.", -8.2),
        (TIED, "Ana and [Ben|Carla] each closed 31 deals.", 26),
        (GAPS, "Of these, 6 have no [amount|date].", 17),
        (MONTHS, "December and January's [profit of $12,870|loss of $12,870] was small.", 12870),
        (SITES, "[Makati|Pier 4] spent the most.", 2841220.4),
        (HOURS, "Jose Pena worked [2015|2051] hours in 2015.", 2015),
        (PAIR, "North got 10.50, and South [4.25|99].", 4.25),
        (PAIR, "The total is [14.75|19.75].", 14.75),
        (PAIR, "North got [6.25|7.25] more than South.", 6.25),
        (PAIR, "North has [71|61]% of the total.", 71.1864),
        (SITES, "Cebu and Davao together filed [236|263] receipts.", 236),
        (SITES, "In total, you spent ₱[7.13|7.83]M.", 7130979.12),
        (SITES, "Davao spent [50|40]% less than Makati.", -49.9942),
        (TRADE, "Q2 ended with a 1.2 billion [surplus|deficit].", 1.2),
        (SCORERS, "Okafor scored [21|5] goals.", 21),
        (SCORERS, "Okafor has 21, followed by Brennan ([14|11]).", 14),
        (BUDGET, "Legal had a budget of $[711,670|777,770].", 711670),
        (VISITS, "| Metric | March |\n|-|-|\n| Booked | [1,846|1,493] |", 1846),
        (SITES, "Cebu spent ₱1.98M from only [132|104] receipts.", 132),
        (VISITS, "There were 217 no-shows out of 1,846 booked, a rate of [11.8|14.5]%.", 11.7551),
        (SITES, "Pier 4 is the [busiest|quietest], with 183 receipts.", 104),
        (COURIERS, "Kidlat has the [worst|best] late rate.", 0.055),
        (CLINICS, "[Eye|Dental] had the largest gain.", 861),
        (COURIERS, "[Bilis|Kidlat] carries the most volume.", 12480),
        (SITES, "Makati beat Pier 4, though the latter filed [more|fewer] receipts (183 vs. 161).", 22),
        (CLINICS, "Only [Skin|Dental] declined.", 246),
        (GRID, "**South** (two products)\n- Phones: $[249,140|186,310]", 249140),
        (
            SITES,
            "| Site | Share |\n|-|-|\n| Makati | 39.8% |\n| Cebu | [27.7|22.8]% |\n| Davao | 19.9% |",
            27.7004,
        ),
    ],
)
def test_what_the_result_says_otherwise_is_contradicted_with_the_right_value(output, sentence, expected):
    true, false = versions(sentence)
    assert alarms(true, output) == []
    first = alarms(false, output)[0]
    assert (first["reason"], first["expected"]) == ("contradicted", expected)


@pytest.mark.parametrize(
    ("output", "sentence"),
    [
        (SITES, "Makati is [40|44]% of the total."),
        (CROPS, "The harvest came to 1,463 tonnes in [2025|2024]."),
        (
            CROPS,
            "| | 2025 |\n|-|-|\n| Rice | 912 |\n| Corn | 387 |\n| Taro | 164 |\n| Total | [1,463|1,436] |",
        ),
        (FUNNEL, "| Stage | Share of visits |\n|-|-|\n| [Visit|Cart] | 100% |"),
        (SITES, "Makati spent ₱866K more than [Cebu|Davao]."),
        (SITES, "Makati spent [2.0|2.4] times what Davao did."),
        (SITES, "Makati spent about [twice|four times] as much as Davao."),
        (SITES, "Davao averaged ₱[13,661|13,166] per receipt."),
        (SITES, "Cebu and [Davao|Makati] together spent ₱3.40M."),
        (SITES, "The top two make up [67.5|65.7]%, and the rest ₱2.31M."),
        (SITES, "Makati's share is [12.1|14.1] percentage points above Cebu's."),
        (SITES, "Only [3|2] of the sites spent over ₱1M."),
        (MONTHS, "December's margin was [15|18]%."),
        (MONTHS, "Revenue in [2024|2025] came to $186,680."),
        (MONTHS, "From November to January it totalled $[266,135|261,635]."),
        (GRID, "[Phones|Laptops] brought in $435,450 in all."),
        (GRID, "Phones are [71|64]% of the South's revenue."),
        (WIDE, "Online added [1,266|1,626]."),
        (PLANS, "Basic churns [12.8|11.8] points more than Premium."),
        (PLANS, "Overall churn is [15.3|13.5]% on average."),
        (SITES, "The total for **[Makati Tower|Iloilo Port]** is ₱2.84M."),
        (MARCH, "You spent 5,120.50 in [March|April]."),
        (RATINGS, "The average is [3.9|4.3], and 71.5% gave 4 or 5 stars."),
        (TRADE, "Exports came to [38.3|36.3] billion."),
        (STOCK, "Restocking would cost $[1,288|1,828]."),
        (YEARS, "That is a compound annual growth of [14.1|12.6]%."),
        (YEARS, "It stayed between 1,842 and [3.2|3.4]K."),
        (PLANS, "About [446|464] Basic customers left, and 94.3% of Premium stayed."),
        (MEDALS, "Belcourt won more medals ([67|76] to Arvena's 62)."),
        (FUNNEL, "End-to-end conversion is [3.5|5.3]%."),
        (GRID, "North has 58.6% of laptop sales and [42.8|47.1]% of phone sales."),
        (SITES, "Makati averaged ₱17,647 a receipt, [29|36]% above Davao's."),
        (YEARS, "It rose from 1,842 to 3,126, an increase of 1,284 or [69.7|41.1]%."),
        (BUDGET, "Legal had an overrun of $66,100 ([9.3|8.5]%)."),
        (SITES, "Makati filed [161|132] receipts, and the northern warehouse 132."),
        (YEARS, "2023 stands out, up [21.5|17.7]% on 2022."),
        (SITES, "- Makati: ₱2.84M\n- [Cebu|Iloilo]: ₱1.98M\n- Davao: ₱1.42M"),
        (SITES, "Makati leads. [Cebu|Iloilo] has 132 receipts."),
        (MARCH, "In March [2025|2024], you spent 5,120.50."),
        (SITES, "The top two (Makati and [Cebu|Davao]) add up to ₱4,816,531."),
        (SITES, "You filed [580|397] receipts."),
        (YEARS, "It rose from [1,842|3,126] to 3,126."),
        (GRID, "It was $330,190 in the [North|South] versus $350,780 in the South."),
    ],
)
def test_a_step_is_taken_on_the_named_rows_only(output, sentence):
    true, false = versions(sentence)
    assert alarms(true, output) == []
    assert alarms(false, output)


@pytest.mark.parametrize(
    "answer",
    [
        "Makati leads with ₱2.84M, and the runner-up has ₱1.98M.",
        "Cebu is the second highest, and one of the largest.",
        "After Makati, Cebu spent the most.",
        'Cebu spent less than "Makati", and filed 132 receipts.',
        "Pier 4 has the most receipts, though it spent only ₱894K.",
        "Pier 4 is the cheapest, at ₱4,883 a receipt.",
        "Makati outspent Cebu, which filed 132 receipts. That is twice what Davao spent. It is also the largest site.",
        "Most receipts in Cebu are small, which led to a review. It is best to watch Davao.",
        "The largest receipt in Davao was for steel.",
        "Makati averaged ₱17,647 per receipt, against ₱13,661 in Davao.",
        "Makati, well ahead of Cebu, spent ₱2.84M.",
        "Makati leads. The gap between it and Davao is ₱1.42M, and it filed 161 receipts.",
        "Cebu is ahead of Davao. It has 23% of the receipts.",
        "Pier 4 is the best site, and its lowest month was fine.",
        "Pier 4 filed 183 receipts, compared with 104 for the medical site.",
        "Makati spent twice as much as Davao, and three times as much as Pier 4, the smallest spender.",
        "- Makati: ₱2.84M\n- Cebu: ₱1.98M\n- Medical site: ₱1.42M (Davao)\n- Total: ₱7.13M",
        "- Highest: ₱2.84M\n- Lowest: ₱894K",
        "Makati filed 161 of 580 receipts, and has 40% of the total.",
        "Makati files 28 of every 100 receipts.",
        "| Site | Share |\n|-|-|\n| Makati | 39.8% |\n| Total | 100% |",
    ],
)
def test_true_wordings_raise_no_alarm(answer):
    assert alarms(answer, SITES) == []


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        (SITES, "Halving Cebu's receipts would leave 66 receipts."),
        (SITES, "Excluding Makati, the average is ₱1.53M."),
        (MEDALS, "Belcourt entered 23 events."),
    ],
)
def test_a_figure_whose_meaning_is_in_doubt_is_never_contradicted(output, answer):
    assert [alarm["reason"] for alarm in alarms(answer, output)] == ["not_found"]


def test_what_the_result_does_not_speak_of_is_not_found():
    [figure] = alarms("On March 12, Makati had 12% more staff.", SITES)
    assert figure == {"text": "12%", "start": 24, "end": 27, "status": "unverified", "reason": "not_found"}


@pytest.mark.parametrize(
    ("place", "status"), [("Reno", "found"), ("main", "found"), ("Fresno", "unverified")]
)
def test_a_name_that_is_only_in_the_querys_filter_counts(place, status):
    [figure] = check_figures(f"There are 147 at the {place} warehouse.", "And in Reno?", [Evidence(RENO)])
    assert figure["status"] == status


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        (CLINICS, "Skin was the only clinic that failed to grow."),
        (CLINICS, "Visits increased everywhere but Skin."),
        (CLINICS, "Dental dropped to second place."),
        (SITES, "Davao filed 104 receipts, far behind the leader's ₱2.84M."),
        (MONTHS, "January's profit was -$2,480, as revenue dropped from $102,470."),
        (SCORERS, "Okafor's 5 assists created goals."),
    ],
)
def test_words_that_are_not_said_of_the_subject_raise_no_alarm(output, answer):
    assert alarms(answer, output) == []


@pytest.mark.parametrize(
    ("output", "sentence", "marked"),
    [
        (SITES, "Cebu [Warehouse|Depot] filed 132 receipts.", "132"),
        (PAGES, "| Page | Load |\n|-|-|\n| /cart/[pay|edit] | 3,840 |", "3,840"),
        (GRID, "**North**\n- Phones: $186,310\n\n**[South|West]**\n- Phones: $249,140", "$249,140"),
        (SITES, "Makati filed 161 receipts. [Cebu|Iloilo] filed 132.", "132"),
        (SITES, "[Makati|Iloilo] has the highest total.", "Iloilo"),
        (SITES, "Makati spent more than [Cebu|Iloilo].", "Iloilo"),
        (CEMENT, "The last order was on [August|September] 19, 2025.", "September 19, 2025"),
        (YEARS, "Here is [2023|2019] in brief.", "2019"),
        (CEMENT, "The [largest|smallest] order was 92,750.", "92,750"),
        (PAGES, "Search is 1,250 ms [slower|faster] than help.", "1,250"),
        (PAGES, "Help is the [fastest|slowest].", "slowest"),
        (COURIERS, "Kidlat is 6.3 points [worse|better] than Bilis.", "6.3"),
        (GENRES, "Crime scores [higher|lower] than War.", "lower"),
        (GENRES, "Drama is [highest|lowest].", "lowest"),
        (GRID, "South took 147,500 [more|less] Phones revenue than Laptops revenue.", "147,500"),
        (
            SITES,
            "Makati's receipts are [larger|smaller], averaging ₱17,647 against ₱4,883 for Pier 4.",
            "smaller",
        ),
        (YEARS, "There was a dip in [2024|2023].", "dip"),
        (YEARS, "Revenue [rose|fell] to 3,126.", "fell"),
        (CLINICS, "Dental remains the largest at [2,386|2,140].", "2,140"),
        (CLINICS, "[Skin|Dental] was the only clinic to decline.", "only"),
        (BUDGET, "Legal was $66,100 [above|below] budget.", "$66,100"),
        (SITES, "[Makati|Cebu] is the winner.", "winner"),
        (SITES, "Pier 4 has the [lowest|highest] cost per receipt, at ₱4,883.", "highest"),
        (SITES, "[Makati outspent Cebu|Cebu outspent Makati] by ₱866K.", "₱866K"),
        (YEARS, "Revenue [improved|worsened] by 545 in 2025.", "545"),
    ],
)
def test_a_wrong_name_or_word_is_marked(output, sentence, marked):
    true, false = versions(sentence)
    assert alarms(true, output) == []
    assert marked in [alarm["text"] for alarm in alarms(false, output)]


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        (POWER, "The total was 7,956 MWh, and Tiwi cost $88.7 million."),
        (PAGES, "Search takes 2.7 seconds."),
        (COURIERS, "Kidlat was on time for 88.2% of them, and late for one in 8."),
        (PAIR, "North sold 2.5 items for every South one."),
        (SITES, "Cebu filed 132 receipts over Christmas."),
        (SITES, "Here's the leader's total: ₱2.84M."),
        (YEARS, "There is no data for 2019."),
        (SITES, "Cebu is the only site in the Visayas."),
    ],
)
def test_a_true_figure_in_other_terms_raises_no_alarm(output, answer):
    assert alarms(answer, output) == []


def test_a_long_run_of_apostrophes_between_two_figures_can_be_checked():
    assert alarms("Okafor has 21, " + "A'" * 80 + "x said Brennan has 14.", SCORERS) == []


def test_a_result_of_totals_alone_can_be_checked():
    totals = result("site year total", ("Total", 2024, 80), ("Total", 2024, 90), ("Total", 2025, 70))
    assert [alarm["text"] for alarm in alarms("It came to 1,234.", totals)] == ["1,234"]


def test_a_figure_tells_which_row_it_was_held_against():
    figures = check_figures("December had 102,470. One month had 79,455.", "", [Evidence(MONTHS)])
    assert [figure.get("row") for figure in figures] == ["December 2024", None]


WORDS = "North South Phones Online January 2024 Q1 to from and than highest"
WORDS += " is the only Iloilo better rose in"
WORDS += " fell more of twice half 0 12 5,389 8.2% -1 1e999"


@given(st.lists(st.sampled_from([*WORDS.split(), *"|(),:\n", ". ", "\n|-|\n", "\n- "]), max_size=25))
def test_any_words_can_be_checked(words):
    text, empty = " ".join(words), MARCH | {"rows": []}
    blank = GRID | {"rows": [[None, "", None], ["North", None, 0], ["Total", "Phones", "NaN"]]}
    for figure in check_figures(text, "", [Evidence(one) for one in (GRID, WIDE, MONTHS, empty, blank)]):
        assert figure["text"] == text[figure["start"] : figure["end"]]
