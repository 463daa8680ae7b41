# Sales become a fact table and a customer dimension. Try: lakegate run examples/star_schema/spec.yaml
name: star_schema
sources:
  sales: ./sales.csv
  prices: ./prices.csv
steps:
  # Both tables are rebuilt by each run, so the keys begin again too.
  - {from: sales, distinct: {by: [Customer], keep: last}}
  - fields: {include: [Customer, City]}
  - {name: customers, sequence: {field: Customer_Key, reset: true}}

  - from: sales
    lookup: {in: customers, where: customers.Customer = Customer, fields: [Customer_Key]}
  - lookup:  # The price that held on the day of the sale.
      in: prices
      where: prices.Product = Product AND prices.Valid_From <= Day AND prices.Valid_To >= Day
      fields: [Price]
  - expression: {Amount: Qty * Price}
  - fields: {exclude: [Customer, City]}
targets:
  facts: {path: ./out/fact_sales.parquet, if_exists: overwrite}
  customers: {path: ./out/dim_customer.parquet, from: customers, if_exists: overwrite}
