# Twenty more conversations about the sample data, kept out of all tuning. They are model-written and model-labelled.
files: [../api/sample/expenses.csv, ../api/sample/shifts.csv]
cases:
  - name: scaffolding-total
    tags: [total]
    turns:
      - ask: How much has renting scaffolding cost us so far?
        sql: SELECT sum(amount) FROM expenses WHERE description = 'Scaffolding rental'
  - name: large-receipts-count
    tags: [count]
    turns:
      - ask: How many of our receipts are for more than 50,000 pesos?
        sql: SELECT count(*) FROM expenses WHERE amount > 50000
  - name: average-crew-lunch
    tags: [average]
    turns:
      - ask: What does a crew lunch cost us on average?
        sql: SELECT avg(amount) FROM expenses WHERE description = 'Crew lunch'
  - name: last-steel-purchase
    tags: [name, period]
    turns:
      - ask: When did we last buy from Tala Steel?
        sql: SELECT max(date) FROM expenses WHERE payee = 'Tala Steel Works'
  - name: hours-of-pena
    tags: [name]
    turns:
      - ask: How many hours did Jose Pena put in during 2025?
        sql: SELECT sum(hours) FROM shifts WHERE worker = 'José Peña' AND year(date) = 2025
  - name: blank-payment-method
    tags: [blanks]
    turns:
      - ask: Some receipts don't say how we paid. How much do those add up to?
        sql: SELECT sum(amount) FROM expenses WHERE payment_method IS NULL
  - name: checks-over-new-year
    tags: [period]
    turns:
      - ask: How much did we pay by check from the start of November 2025 to the end of January 2026?
        sql: SELECT sum(amount) FROM expenses WHERE payment_method = 'Check' AND date BETWEEN '2025-11-01' AND '2026-01-31'
  - name: top-three-paid-in-cash
    tags: [ranking]
    turns:
      - ask: Which three payees have we paid the most money in cash? Biggest first, please.
        sql: SELECT payee FROM expenses WHERE payment_method = 'Cash' GROUP BY payee ORDER BY sum(amount) DESC LIMIT 3
        ordered: true
  - name: materials-share-at-pasig
    tags: [share]
    turns:
      - ask: What percentage of our expenses at the Pasig townhouses went to materials?
        sql:
          - SELECT 100 * sum(amount) FILTER (category = 'Materials') / sum(amount) FROM expenses WHERE site = 'Pasig Townhouses'
          - SELECT sum(amount) FILTER (category = 'Materials') / sum(amount) FROM expenses WHERE site = 'Pasig Townhouses'
  - name: top-earner-at-iloilo
    tags: [ranking]
    turns:
      - ask: Going by their hours and hourly rates, which worker has earned the most at the Iloilo school?
        sql: SELECT worker FROM shifts WHERE site = 'Iloilo School' GROUP BY worker ORDER BY sum(hours * hourly_rate) DESC LIMIT 1
        more_rows: true
  - name: workers-who-are-payees
    tags: [both-tables]
    turns:
      - ask: Which of the workers on our shift records also show up as payees in the expenses?
        sql: SELECT DISTINCT worker FROM shifts WHERE worker IN (SELECT payee FROM expenses)
  - name: rebar-then-site
    tags: [follow-up]
    turns:
      - ask: What did we spend on rebar in 2025?
        sql: SELECT sum(amount) FROM expenses WHERE description = 'Rebar, 12 mm' AND year(date) = 2025
      - ask: Which site took the biggest part of that?
        sql: SELECT site FROM expenses WHERE description = 'Rebar, 12 mm' AND year(date) = 2025 GROUP BY site ORDER BY sum(amount) DESC LIMIT 1
        more_rows: true
  - name: carpenter-then-electrician
    tags: [follow-up]
    turns:
      - ask: How many shifts has our carpenter worked at the Pasig townhouses?
        sql: SELECT count(*) FROM shifts WHERE role = 'Carpenter' AND site = 'Pasig Townhouses'
      - ask: What about the electrician?
        sql: SELECT count(*) FROM shifts WHERE role = 'Electrician' AND site = 'Pasig Townhouses'
  - name: missed-clock-outs-then-dates
    tags: [follow-up, blanks]
    turns:
      - ask: Who has forgotten to clock out most often?
        sql: SELECT worker FROM shifts WHERE time_out IS NULL GROUP BY worker ORDER BY count(*) DESC LIMIT 1
        more_rows: true
      - ask: On which dates did that person forget?
        sql: SELECT date FROM shifts WHERE worker = 'Liza Mendoza' AND time_out IS NULL
  - name: which-maria
    tags: [ambiguous]
    turns:
      - ask: What's the date on our latest receipt from Maria?
        clarification: [Maria Dela Cruz, Maria Reyes]
  - name: tagalog-generator-diesel
    tags: [tagalog]
    turns:
      - ask: Magkano ang nagastos natin sa diesel ng generator noong 2025?
        sql: SELECT sum(amount) FROM expenses WHERE description = 'Diesel for generator' AND year(date) = 2025
  - name: tagalog-most-hours-in-february
    tags: [tagalog, ranking]
    turns:
      - ask: Sino ang may pinakamaraming oras ng trabaho noong Pebrero 2026?
        sql: SELECT worker FROM shifts WHERE date BETWEEN '2026-02-01' AND '2026-02-28' GROUP BY worker ORDER BY sum(hours) DESC LIMIT 1
        more_rows: true
  - name: cement-in-stock
    tags: [unanswerable]
    turns:
      - ask: How many bags of cement do we have left in stock?
        refusal: true
  - name: client-balance
    tags: [unanswerable]
    turns:
      - ask: How much does the client for the Davao clinic still owe us?
        refusal: true
  - name: oldest-worker
    tags: [unanswerable]
    turns:
      - ask: Which of our workers are over 60 years old?
        refusal: true
