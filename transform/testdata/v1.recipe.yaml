version: 1
time_zone: Europe/Paris
columns:
  amount:
    - [impute: {indicator: true}, log, scale]
    - [clip, scale: robust]
    - [bins: 4, one_hot]
    - [impute: mean, bins: 3, target]
  code:
    - [number]
    - [ordinal]
    - [hash: 8]
    - [impute, one_hot: {max_categories: 4}]
    - [frequency, log]
  flag:
    - [number]
    - [one_hot]
    - [hash: 4]
  colour:
    - [ordinal: {min_count: 3}]
    - [one_hot]
    - [target, scale]
    - [hash: 8]
    - [impute: {value: grey, indicator: true}, frequency]
  at:
    - [date: {parts: [year, week, day, time_of_day, days], cyclic: [weekday]}, impute]
    - [date: [hour], one_hot]
  day:
    - [date]
    - [ordinal]
  note: text
