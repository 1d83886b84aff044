# Each block under `studies` is a study, and each under `learners` trains on all of them.

studies:
  arrhythmia:
    sources:
      mitdb:
        kind: annotated
        database: mitdb
        version: 1.0.0
        # DS1 without 201, who is the same person as 202 in DS2.
        records: [101, 106, 108, 109, 112, 114, 115, 116, 118, 119, 122, 124, 203, 205, 207, 208, 209, 215, 220, 223, 230]
        test_records: [100, 103, 105, 111, 113, 117, 121, 123, 200, 202, 210, 212, 213, 214, 219, 221, 222, 228, 231, 232, 233, 234]
      svdb:
        kind: annotated
        database: svdb
        version: 1.0.0
        records: [800, 802, 803, 805, 806, 808, 809, 811, 812, 820, 821, 823, 824, 826, 827, 829, 841, 842, 844, 845, 847, 848, 850, 851, 853, 854, 856, 857, 859, 860, 862, 863, 865, 866, 868, 869]
        test_records: [801, 804, 807, 810, 822, 825, 828, 840, 843, 846, 849, 852, 855, 858, 861, 864, 867]
      handheld: {kind: challenge-2017, number_below: 5000, classes: {N: N}} # normal records, whose beats all count as N
    leads: [MLII]
    representation: [rhythm, shape, context]
    window_s: [-0.3, 0.5]
    augment: [leads, rhythms, noise, excerpts, thinning]
    max_inputs: null
    balance: 0.0 # the extra beats already make the rare classes common
    split: {by: patient, validation: 0.25, seed: 0}
    measure: macro_f1
    measure_classes: [N, S, V]

  rhythm:
    source: {kind: challenge-2017, number_below: 5000} # records whose number divides by 4 test
    external:
      ptb-xl:
        kind: ptb-xl
        ecg_id_below: 2000
        lead: I
        classes: # the first that fits a record's statements
          atrial_fibrillation: [AFIB]
          other: [AFLT, STACH, SBRAD, SVARR, SVTAC, PSVT, PACE, BIGU, TRIGU, PVC, PAC, PRC(S)]
          normal: [SR, SARRH]
    representation: [strip]
    max_inputs: null
    balance: 0.5
    split: {by: patient, validation: 0.2, seed: 0}
    measure: record_f1
    measure_classes: [normal, atrial_fibrillation, other]

  diagnosis:
    source:
      kind: ptb-xl
      ecg_id_below: 2000
      rate: 100
      several_labels: true
      classes: {NORM: NORM, MI: MI, STTC: STTC, CD: CD, HYP: HYP}
    leads: [I, II, III, aVR, aVL, aVF, V1, V2, V3, V4, V5, V6]
    representation: [twelve_lead]
    max_inputs: null
    balance: 0.5
    split: {by: patient, validation: 0.2, seed: 0} # folds 9 and 10 test
    measure: record_auc

  infarction:
    source:
      kind: ptb-xl
      version: 1.0.3
      ecg_id_below: 2000
      rate: 100
      classes: {infarction: MI}
      otherwise: other
      subgroups: {other_disease: [STTC, CD, HYP], bundle_branch_block: [CLBBB, CRBBB], left_bundle_branch_block: CLBBB}
    leads: [I, II, III, aVR, aVL, aVF, V1, V2, V3, V4, V5, V6]
    representation: [waves, twelve_lead]
    window_s: [-0.3, 0.5]
    beats_per_record: 3 # a record's beats are much alike, and more of them only make learners overfit
    max_inputs: null
    balance: 0.5
    split: {by: patient, validation: 0.2, seed: 0} # folds 9 and 10 test
    measure: record_auc

  holter:
    source: {kind: qtdb, version: 1.0.0}
    representation: [raw]
    window_s: [-0.3, 0.5]
    beats_per_record: 76
    max_inputs: null
    balance: 0.5
    split: {by: patient, validation: 0.25, test: 0.333, seed: 0}
    measure: macro_f1
    note: With holter_by_beat it shows the leakage gap, and has no score to reach. Each class comes from another recorder.

  holter_by_beat: # patients leak across this split
    source: {kind: qtdb, version: 1.0.0}
    representation: [raw]
    window_s: [-0.3, 0.5]
    beats_per_record: 76
    max_inputs: null
    balance: 0.5
    split: {by: beat, validation: 400, test: 400, seed: 0}
    measure: macro_f1

learners:
  baseline:
    rounds: 150
    learning_rate: 0.08
    max_depth: 4
    max_features: 0.2
    l2_regularization: 10.0
    random_state: 0
    repeats: 1

  backprop:
    selected_inputs: 64
    activation: tanh
    loss: cross_entropy
    weight_decay: 0.0003
    hidden_layer_sizes: [64]
    early_decay_factor: 100.0
    epochs: 100
    batch_size: 32
    learning_rate: 0.02
    momentum: 0.9
    random_state: 0
    repeats: 1

  ga:
    selected_inputs: 64
    activation: tanh
    loss: cross_entropy
    weight_decay: 0.0003
    hidden_layer_sizes: [20]
    early_decay_factor: 100.0
    generations: 5000
    components: 48
    fitness_beats: 3072
    mutation: laplace
    mutation_scale: 0.3
    population_size: 30
    selection: tournament
    tournament_size: 6
    elitism: 2
    replacement: generational
    crossover: neurons
    crossover_points: 4
    crossover_probability: 0.9
    mutation_probability: 0.005
    random_state: 0
    repeats: 1

  hill_climb:
    selected_inputs: 64
    activation: tanh
    loss: cross_entropy
    weight_decay: 0.0003
    hidden_layer_sizes: [20]
    early_decay_factor: 100.0
    generations: 300000
    components: 48
    fitness_beats: 3072
    mutation: laplace
    mutation_scale: 0.3
    children: 2
    random_state: 0
    repeats: 1

  tuned_backprop:
    selected_inputs: 64
    activation: tanh
    loss: cross_entropy
    weight_decay: 0.0003
    hidden_layer_sizes: [64]
    early_decay_factor: 100.0
    epochs: 100
    epoch_beats: 12000
    batch_size: 32
    max_learning_rate: 0.08
    search: ga
    population_size: 8
    base: 2
    digits: 6
    selection: rank
    crossover_probability: 0.8
    mutation_probability: 0.3
    random_state: 0
    repeats: 1

  downsample:
    lengths: [401, 201, 101, 51, 26, 13]
    learners: [backprop, ga]
    epochs: 30
    generations: 100
    max_beats: 4000
    tolerance: 0.01
    random_state: 0
    repeats: 1

  neat:
    tolerance: 0.002
    max_connections: null
    population_size: 32
    generations: 4000
    patience: null
    batch_size: 2048
    input_neurons: 48
    max_hidden: 80
    max_synapses: 640
    initial_synapses: 1.0
    activations: [sigmoid, tanh, relu, gaussian]
    size_penalty: 5e-06
    weight_decay: 0.01
    max_species: 4
    compatibility_threshold: 1.5
    stagnation: 30
    selection: tournament
    crossover_probability: 0.5
    add_neuron_rate: 0.2
    add_synapse_rate: 1.0
    toggle_neuron_rate: 0.02
    toggle_synapse_rate: 0.1
    weight_rate: 1.0
    bias_rate: 0.2
    activation_rate: 0.02
    parameter_rate: 0.2
    mutation_scale: 1.0
    mutation: normal
    mutate_weak_neurons: false
    gradient_steps: 0
    learning_rate: 0.1
    random_state: 0
    repeats: 1

  svm_ga:
    selected_inputs: 64
    search: ga
    population_size: 24
    generations: 7
    kernels: [linear, polynomial, sigmoid, gaussian, laplacian, rational_quadratic, inverse_multiquadric, manhattan]
    compositions: [scaled, weighted, exponential, product, sum]
    fitness: accuracy
    search_beats: 1800
    max_beats: 8000
    selection: tournament
    elitism: 2
    crossover_probability: 0.7
    mutation_probability: 0.35
    mutation_scale: 0.15
    random_state: 0
    repeats: 1

  topology_matrix: &topology # the two blocks below start from these settings
    encoding: matrix
    tolerance: 0.002
    max_connections: null
    activation: relu
    loss: cross_entropy
    weight_decay: 0.003
    search: ga
    population_size: 32
    generations: 40
    selection: tournament
    elitism: 4
    crossover_probability: 0.3
    resize_probability: 0.2
    input_probability: 0.5
    mutation_probability: 0.05
    size_penalty: 0.0
    input_neurons: 48
    hidden_neurons: 8
    loop_steps: 2
    folds: 3
    epochs: 12
    max_steps: 400
    fitness_beats: 18000
    batch_size: 64
    learning_rate: 0.1
    momentum: 0.9
    random_state: 0
    repeats: 1

  topology_list:
    <<: *topology
    encoding: list

  topology_lsystem:
    <<: *topology
    encoding: lsystem

bundled: # the models that `ecgpipe predict` uses by default
  arrhythmia:
    folds: 5
    backprop:
      hidden_layer_sizes: [64]
      selected_inputs: null
      activation: relu
      epochs: 30
      batch_size: 128
      learning_rate: 0.003
      weight_decay: 0.001
      early_decay_factor: 3.0
      random_state: 0
  rhythm:
    folds: 5
    backprop:
      selected_inputs: null
      hidden_layer_sizes: [64]
      activation: relu
      epochs: 40
      learning_rate: 0.01
      weight_decay: 0.003
      early_decay_factor: 3.0
    baseline: {rounds: 160, max_depth: 3, learning_rate: 0.1}
  diagnosis:
    folds: 5
    backprop:
      selected_inputs: null
      hidden_layer_sizes: [11]
      activation: relu
      epochs: 30
      learning_rate: 0.01
      weight_decay: 0.02
      early_decay_factor: 3.0
    baseline: {rounds: 80, max_depth: 2, learning_rate: 0.14, max_features: 0.1}
