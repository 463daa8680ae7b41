# Orders as they land in ADLS become a Parquet file in a Fabric lakehouse. tools/demo runs this.
source: lake/raw/orders/orders.csv
steps:
  - filter: Status != 'cancelled'
  - expression:
      # A field goes by its clean name or, in double quotes, by the one in the file.
      Total: Qty * "Unit Price ($)"
      Customer: UPPER(Customer_Name)
  - fields: {include: [Order_ID, Customer, Zip_Code, Order_Date, Total]}
target:
  path: fabric/Sales/Main.Lakehouse/Files/clean/orders.parquet
  if_exists: overwrite
