# A fixed-width report with a column for each quarter becomes a row for each. Try: lakegate run examples/unpivot/spec.yaml
name: unpivot
source:
  path: ./quarters.txt
  widths: {Store: 10, Q1: 6, Q2: 6, Q3: 6, Q4: 6}
steps:
  - normalize: {Sales: [Q1, Q2, Q3, Q4]}
  - filter: NOT ISNULL(Sales)
  - fields: {include: [Store, GCID_Sales, Sales], rename: {GCID_Sales: Quarter}}
target: {path: ./out/sales.csv, if_exists: overwrite}
