# Contacts are tidied, and those that cannot be are set aside. Try: lakegate run examples/cleaning/spec.yaml
name: cleaning
source: {path: ./contacts.csv, columns: {Joined: text}}
max_errors: 10  # These rows go to the run's rejects.csv, each with its line and the reason.
steps:
  - expression:
      Name: INITCAP(LTRIM(RTRIM(Name)))
      Email: LOWER(LTRIM(RTRIM(Email)))
      Joined: TO_DATE(Joined, 'DD.MM.YYYY')
  - name: address
    route:
      sound: REG_MATCH(Email, '[^@ ]+@[^@ ]+')
  - {from: address.sound, distinct: {by: [Email], keep: last}}
targets:
  clean: {path: ./out/contacts.parquet, if_exists: overwrite}
  review: {path: ./out/no_address.csv, from: address.default, if_exists: overwrite}
