validation: 1.000
test: 0.998
leaks_patients: true
