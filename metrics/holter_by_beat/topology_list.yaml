validation: 0.958
test: 0.969
leaks_patients: true
