# Monthly extracts become a type 2 dimension: a changed customer gets a new version, and a closed account's last one ends.
# Try: lakegate run examples/customer_history/spec.yaml, and then again with --param Month=february
name: customer_history
parameters: {Month: january}
source: ./$$Month.csv
target:
  path: ./out/dim_customer
  format: delta
  columns: [Customer, City, As_Of]
  if_exists: merge
  merge:
    keys: [Customer]
    newest_by: As_Of
    delete_when: Status = 'closed'
    history: {from: Valid_From, to: Valid_To, current: Is_Current}
