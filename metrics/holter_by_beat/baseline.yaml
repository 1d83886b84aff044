validation: 0.993
test: 0.995
leaks_patients: true
