# A vendor's daily CSV files, some late and some sent twice, become a lakehouse table with one row for each order.
# It needs the connections `lake` (ADLS) and `fabric` (OneLake). Copy it to the mount's control/ folder, and then copy
# the files beside it to lake/raw/vendor/, in any order.
name: vendor_orders
trigger: {on_arrival: true}
source:
  path: lake/raw/vendor/*.csv
  incremental: true
  columns: {Order_ID: int64, Amount: "decimal(12,2)", Updated: timestamp}
target:
  path: fabric/Sales/Main.Lakehouse/Tables/orders
  if_exists: merge
  merge: {keys: [Order_ID], newest_by: Updated}
