validation: 0.992
test: 0.998
leaks_patients: true
