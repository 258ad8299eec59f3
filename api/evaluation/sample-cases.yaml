# Forty conversations about the sample data. The questions and their right answers are model-labelled.
files: [../sample/expenses.csv, ../sample/shifts.csv]
cases:
  - name: all-spending
    tags: [totals]
    turns:
      - ask: How much have we spent altogether?
        sql: SELECT sum(amount) FROM expenses
  - name: spending-at-each-site
    tags: [totals]
    turns:
      - ask: What did each site cost us in expenses?
        sql: SELECT site, sum(amount) FROM expenses GROUP BY site
  - name: dearest-category
    tags: [totals]
    turns:
      - ask: Which category do we spend the most on, and how much is it?
        sql: SELECT category, sum(amount) FROM expenses GROUP BY 1 ORDER BY 2 DESC LIMIT 1
        more_rows: true
  - name: three-largest-receipts
    tags: [totals]
    turns:
      - ask: Give me the receipt numbers and amounts of our three largest expenses, biggest first.
        sql: SELECT receipt_no, amount FROM expenses ORDER BY amount DESC NULLS LAST LIMIT 3
        ordered: true
  - name: usual-fuel-receipt
    tags: [totals]
    turns:
      - ask: What is the median amount of a fuel receipt?
        sql: SELECT median(amount::DOUBLE) FROM expenses WHERE category = 'Fuel'
  - name: share-of-materials
    tags: [totals]
    turns:
      - ask: What percentage of our expenses, by amount, went to materials?
        sql:
          - SELECT 100 * sum(amount) FILTER (category = 'Materials') / sum(amount) FROM expenses
          - SELECT sum(amount) FILTER (category = 'Materials') / sum(amount) FROM expenses
  - name: large-cash-payments
    tags: [totals]
    turns:
      - ask: How many cash payments were above 10,000?
        sql: SELECT count(*) FROM expenses WHERE payment_method = 'Cash' AND amount > 10000
  - name: wages
    tags: [totals]
    turns:
      - ask: Going by hours and hourly rates, how much has each worker earned from shifts?
        sql: SELECT worker, sum(hours * hourly_rate) FROM shifts GROUP BY worker
  - name: expenses-and-hours-side-by-side
    tags: [totals, joins]
    turns:
      - ask: In one table, show each site with its total expenses and its total hours worked.
        sql: >-
          SELECT site, spent, worked
          FROM (SELECT site, sum(amount) AS spent FROM expenses GROUP BY site)
          JOIN (SELECT site, sum(hours) AS worked FROM shifts GROUP BY site) USING (site)
  - name: workers-who-are-payees
    tags: [joins]
    turns:
      - ask: Which of our workers also appear as payees in the expenses?
        sql: SELECT DISTINCT worker FROM shifts WHERE worker IN (SELECT payee FROM expenses)

  - name: receipts-with-no-amount
    tags: [gaps]
    turns:
      - ask: How many receipts have no amount filled in?
        sql: SELECT count(*) FROM expenses WHERE amount IS NULL
  - name: forgot-to-clock-out
    tags: [gaps]
    turns:
      - ask: Who has forgotten to clock out, and how many times each?
        sql: SELECT worker, count(*) FROM shifts WHERE time_out IS NULL GROUP BY worker
  - name: two-spellings-of-one-shop
    tags: [gaps, names]
    turns:
      - ask: How much have we paid Santos Hardware in all?
        sql: SELECT sum(amount) FROM expenses WHERE lower(payee) = 'santos hardware'
  - name: name-without-accents
    tags: [names]
    turns:
      - ask: How many hours has Jose Pena worked?
        sql: SELECT sum(hours) FROM shifts WHERE worker = 'José Peña'
  - name: misspelled-supplier
    tags: [names]
    turns:
      - ask: What is the total we paid to Lakbai Trucking?
        sql: SELECT sum(amount) FROM expenses WHERE payee = 'Lakbay Trucking'

  - name: months-of-a-year
    tags: [time]
    turns:
      - ask: Show our spending in each month of 2025, with the months written like 2025-01.
        sql: SELECT strftime(date, '%Y-%m'), sum(amount) FROM expenses WHERE year(date) = 2025 GROUP BY 1
  - name: third-quarter
    tags: [time]
    turns:
      - ask: What were our expenses in the third quarter of 2025?
        sql: SELECT sum(amount) FROM expenses WHERE date BETWEEN '2025-07-01' AND '2025-09-30'
  - name: night-shifts-cross-midnight
    tags: [time]
    turns:
      - ask: From the clock-in and clock-out times alone, how many hours has the night guard worked?
        sql: >-
          SELECT sum((date_diff('minute', time_in, time_out) + 1440) % 1440) / 60
          FROM shifts WHERE role = 'Night guard'
  - name: late-starts
    tags: [time]
    turns:
      - ask: How many shifts began after 8:00 in the morning but before noon?
        sql: SELECT count(*) FROM shifts WHERE time_in > TIME '08:00' AND time_in < TIME '12:00'
  - name: overtime
    tags: [time]
    turns:
      - ask: If overtime is whatever a shift runs past eight hours, how many overtime hours were there?
        sql: SELECT sum(hours - 8) FROM shifts WHERE hours > 8
  - name: saturdays
    tags: [time]
    turns:
      - ask: How many hours were worked in shifts that began on a Saturday?
        sql: SELECT sum(hours) FROM shifts WHERE isodow(date) = 6
  - name: days-between-permits
    tags: [time]
    turns:
      - ask: How many days passed between our first and our latest permit payment?
        sql: SELECT max(date) - min(date) FROM expenses WHERE category = 'Permits'

  - name: narrow-to-a-site
    tags: [follow-up]
    turns:
      - ask: How much did we spend on transport?
        sql: SELECT sum(amount) FROM expenses WHERE category = 'Transport'
      - ask: And just in Cebu?
        sql: SELECT sum(amount) FROM expenses WHERE category = 'Transport' AND site = 'Cebu Warehouse'
  - name: break-it-down
    tags: [follow-up]
    turns:
      - ask: What has the Davao clinic cost in expenses so far?
        sql: SELECT sum(amount) FROM expenses WHERE site = 'Davao Clinic'
      - ask: Break that down by category.
        sql: SELECT category, sum(amount) FROM expenses WHERE site = 'Davao Clinic' GROUP BY 1
  - name: that-supplier
    tags: [follow-up]
    turns:
      - ask: Which payee has received the most money?
        sql: SELECT payee FROM expenses GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 1
        more_rows: true
      - ask: When did we last pay them?
        sql: SELECT max(date) FROM expenses WHERE payee = 'Tala Steel Works'
        more_rows: true
  - name: the-month-after
    tags: [follow-up, time]
    turns:
      - ask: How many shifts were worked in December 2025?
        sql: SELECT count(*) FROM shifts WHERE strftime(date, '%Y-%m') = '2025-12'
      - ask: And the month after?
        sql: SELECT count(*) FROM shifts WHERE strftime(date, '%Y-%m') = '2026-01'
  - name: change-the-measure-then-exclude
    tags: [follow-up]
    turns:
      - ask: How many hours has each role put in?
        sql: SELECT role, sum(hours) FROM shifts GROUP BY role
      - ask: Make that the average per shift instead.
        sql: SELECT role, avg(hours) FROM shifts GROUP BY role
      - ask: Same again, without the night guard.
        sql: SELECT role, avg(hours) FROM shifts WHERE role <> 'Night guard' GROUP BY role

  - name: which-francis
    tags: [ambiguous]
    turns:
      - ask: How much did we pay Francis, according to the expenses?
        clarification: [Francis Gays, Francis Santos]
      - ask: Francis Gays in expenses
        sql: SELECT sum(amount) FROM expenses WHERE payee = 'Francis Gays'
  - name: which-ana
    tags: [ambiguous]
    turns:
      - ask: How many hours did Ana work?
        clarification: [Ana Villanueva, Ana Bautista]
      - ask: the painter
        sql: SELECT sum(hours) FROM shifts WHERE worker = 'Ana Bautista'
  - name: look-up-maria
    tags: [ambiguous]
    turns:
      - ask: find maria
        clarification: [Maria Reyes, Maria Dela Cruz]
      - ask: dela cruz
        sql: SELECT receipt_no FROM expenses WHERE payee = 'Maria Dela Cruz'
  - name: full-name-needs-no-question
    tags: [ambiguous]
    turns:
      - ask: How many shifts did Francis Santos work?
        sql: SELECT count(*) FROM shifts WHERE worker = 'Francis Santos'

  - name: magkano-sa-makati
    tags: [tagalog]
    turns:
      - ask: Magkano ang kabuuang gastos sa Makati Tower?
        sql: SELECT sum(amount) FROM expenses WHERE site = 'Makati Tower'
  - name: sino-ang-pinakamaraming-oras
    tags: [tagalog]
    turns:
      - ask: Sino ang may pinakamaraming oras ng trabaho?
        sql: SELECT worker FROM shifts GROUP BY 1 ORDER BY sum(hours) DESC LIMIT 1
        more_rows: true
  - name: pagkain-noong-hunyo
    tags: [tagalog, follow-up, time]
    turns:
      - ask: Magkano ang nagastos natin sa pagkain noong Hunyo 2025?
        sql: SELECT sum(amount) FROM expenses WHERE category = 'Meals' AND strftime(date, '%Y-%m') = '2025-06'
      - ask: Eh noong Hulyo?
        sql: SELECT sum(amount) FROM expenses WHERE category = 'Meals' AND strftime(date, '%Y-%m') = '2025-07'
  - name: aling-ana
    tags: [tagalog, ambiguous]
    turns:
      - ask: Ilang beses pumasok si Ana?
        clarification: [Ana Villanueva, Ana Bautista]
      - ask: si Villanueva po
        sql: SELECT count(*) FROM shifts WHERE worker = 'Ana Villanueva'

  - name: profit
    tags: [unanswerable]
    turns:
      - ask: What was our profit in 2025?
        refusal: true
  - name: phone-number
    tags: [unanswerable]
    turns:
      - ask: What is Ramon Aquino's phone number?
        refusal: true
  - name: over-budget
    tags: [unanswerable]
    turns:
      - ask: Which sites are over their budget?
        refusal: true
  - name: before-the-books-begin
    tags: [unanswerable, time]
    turns:
      - ask: How does our spending in 2023 compare with 2022?
        refusal: true
  - name: ilang-taon
    tags: [unanswerable, tagalog]
    turns:
      - ask: Ilang taon na si Liza Mendoza?
        refusal: true
