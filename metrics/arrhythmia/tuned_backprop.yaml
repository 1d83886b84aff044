validation: 0.918
test: 0.830
