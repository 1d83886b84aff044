validation: 0.998
test: 0.995
leaks_patients: true
