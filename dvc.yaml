# Every study in params.yaml goes through these stages, and every learner trains on every study.

stages:
  download:
    foreach: ${studies}
    do:
      cmd: python -m stages.download ${key}
      params:
        - studies.${key}.source
      deps:
        - ${item.source.watch}
        - stages/download.py
        - ecgpipe/pipeline/download.py
        - ecgpipe/datasets/paths.py
        - ecgpipe/records
      outs:
        - data/raw/${key}

  segment:
    foreach: ${studies}
    do:
      cmd: python -m stages.segment ${key}
      params:
        - studies.${key}
      deps:
        - ${item.source.watch}
        - data/raw/${key}
        - stages/segment.py
        - ecgpipe/pipeline/segment.py
        - ecgpipe/records
        - ecgpipe/beats
        - ecgpipe/datasets
      outs:
        - data/beats/${key}
      metrics:
        - metrics/${key}/detector.json: {cache: false}

  split:
    foreach: ${studies}
    do:
      cmd: python -m stages.split ${key}
      params:
        - studies.${key}
      deps:
        - data/beats/${key}
        - stages/split.py
        - ecgpipe/pipeline/split.py
        - ecgpipe/datasets
      outs:
        - data/splits/${key}

  train:
    matrix:
      study: ${studies}
      learner: ${learners}
    cmd: python -m stages.train ${item.learner} ${item.study}
    params:
      - learners.${item.learner}
    deps:
      - data/beats/${item.study}
      - data/splits/${item.study}
      - stages/train.py
      - ecgpipe/beats/windows.py
      - ecgpipe/datasets
      - ecgpipe/evolution
      - ecgpipe/learners
      - ecgpipe/predictors
      - ecgpipe/training
    outs:
      - data/models/${item.study}/${item.learner}.safetensors
      - data/predictions/${item.study}/${item.learner}.csv
      - data/details/${item.study}/learners/${item.learner}.json
    metrics:
      - metrics/${item.study}/${item.learner}.json: {cache: false}
    plots:
      - metrics/${item.study}/curves/${item.learner}.csv: {cache: false, x: step, y: validation_error}
      - metrics/${item.study}/confusion/${item.learner}.csv: &confusion
          cache: false
          template: ecgpipe/report/templates/confusion.json
          x: predicted
          y: truth

  champion:
    foreach: ${studies}
    do:
      cmd: python -m stages.champion ${key}
      params:
        - learners
      deps:
        - data/details/${key}/learners # they hold the models' checksums
        - data/beats/${key}
        - data/splits/${key}
        - stages/champion.py
        - ecgpipe/datasets
        - ecgpipe/predictors
        - ecgpipe/training
      outs:
        - data/models/${key}/champion.safetensors
        - data/predictions/${key}/champion.csv
        - data/details/${key}/champion.json
      metrics:
        - metrics/${key}/champion.json: {cache: false}
      plots:
        - metrics/${key}/confusion/champion.csv: *confusion

  compare:
    foreach: ${studies}
    do:
      cmd: python -m stages.compare ${key}
      deps:
        - metrics/${key}
        - data/details/${key}
        - data/predictions/${key}/champion.csv
        - data/raw/${key}
        - data/beats/${key}
        - data/splits/${key}
        - stages/compare.py
        - ecgpipe/datasets
        - ecgpipe/records
        - ecgpipe/report
        - ecgpipe/scoring/scores.py
      outs:
        - data/reports/${key}/section.json
      plots:
        - data/reports/${key}/figures

  report:
    cmd: python -m stages.report
    params:
      - studies
    deps:
      - data/reports
      - stages/report.py
      - ecgpipe/datasets/paths.py
      - ecgpipe/report
    outs:
      - data/report.html
      - metrics/leaderboard.md: {cache: false}
      - metrics/comparison.json: {cache: false}
      - metrics/headline.svg: {cache: false}

  bundle:
    foreach: ${bundled}
    do:
      cmd: python -m stages.bundle ${key}
      params:
        - bundled.${key}
      deps:
        - data/raw/${key}
        - data/beats/${key}
        - data/splits/${key}
        - stages/bundle.py
        - ecgpipe/pipeline/bundle.py
        - ecgpipe/analysis/model.py
        - ecgpipe/records
        - ecgpipe/beats
        - ecgpipe/datasets
        - ecgpipe/evolution
        - ecgpipe/learners
        - ecgpipe/predictors
        - ecgpipe/training
        - ecgpipe/report/templates/model_card.md
      outs:
        - ecgpipe/bundled/${key}.safetensors: {cache: false}
        - ecgpipe/bundled/${key}.md: {cache: false}
      metrics:
        - metrics/bundled-${key}.json: {cache: false}

artifacts:
  models:
    path: data/models
    type: model
    desc: Every study's models, your own studies' too, as <study>/<learner>.safetensors
  infarction-baseline: {type: model, path: data/models/infarction/baseline.safetensors}
  infarction-backprop: {type: model, path: data/models/infarction/backprop.safetensors}
  infarction-ga: {type: model, path: data/models/infarction/ga.safetensors}
  infarction-hill-climb: {type: model, path: data/models/infarction/hill_climb.safetensors}
  infarction-tuned-backprop: {type: model, path: data/models/infarction/tuned_backprop.safetensors}
  infarction-downsample: {type: model, path: data/models/infarction/downsample.safetensors}
  infarction-neat: {type: model, path: data/models/infarction/neat.safetensors}
  infarction-svm-ga: {type: model, path: data/models/infarction/svm_ga.safetensors}
  infarction-topology-matrix: {type: model, path: data/models/infarction/topology_matrix.safetensors}
  infarction-topology-list: {type: model, path: data/models/infarction/topology_list.safetensors}
  infarction-topology-lsystem: {type: model, path: data/models/infarction/topology_lsystem.safetensors}
  infarction-champion: {type: model, path: data/models/infarction/champion.safetensors}
  arrhythmia-baseline: {type: model, path: data/models/arrhythmia/baseline.safetensors}
  arrhythmia-backprop: {type: model, path: data/models/arrhythmia/backprop.safetensors}
  arrhythmia-ga: {type: model, path: data/models/arrhythmia/ga.safetensors}
  arrhythmia-hill-climb: {type: model, path: data/models/arrhythmia/hill_climb.safetensors}
  arrhythmia-tuned-backprop: {type: model, path: data/models/arrhythmia/tuned_backprop.safetensors}
  arrhythmia-downsample: {type: model, path: data/models/arrhythmia/downsample.safetensors}
  arrhythmia-neat: {type: model, path: data/models/arrhythmia/neat.safetensors}
  arrhythmia-svm-ga: {type: model, path: data/models/arrhythmia/svm_ga.safetensors}
  arrhythmia-topology-matrix: {type: model, path: data/models/arrhythmia/topology_matrix.safetensors}
  arrhythmia-topology-list: {type: model, path: data/models/arrhythmia/topology_list.safetensors}
  arrhythmia-topology-lsystem: {type: model, path: data/models/arrhythmia/topology_lsystem.safetensors}
  arrhythmia-champion: {type: model, path: data/models/arrhythmia/champion.safetensors}
  holter-baseline: {type: model, path: data/models/holter/baseline.safetensors}
  holter-backprop: {type: model, path: data/models/holter/backprop.safetensors}
  holter-ga: {type: model, path: data/models/holter/ga.safetensors}
  holter-hill-climb: {type: model, path: data/models/holter/hill_climb.safetensors}
  holter-tuned-backprop: {type: model, path: data/models/holter/tuned_backprop.safetensors}
  holter-downsample: {type: model, path: data/models/holter/downsample.safetensors}
  holter-neat: {type: model, path: data/models/holter/neat.safetensors}
  holter-svm-ga: {type: model, path: data/models/holter/svm_ga.safetensors}
  holter-topology-matrix: {type: model, path: data/models/holter/topology_matrix.safetensors}
  holter-topology-list: {type: model, path: data/models/holter/topology_list.safetensors}
  holter-topology-lsystem: {type: model, path: data/models/holter/topology_lsystem.safetensors}
  holter-champion: {type: model, path: data/models/holter/champion.safetensors}
  holter-by-beat-baseline: {type: model, path: data/models/holter_by_beat/baseline.safetensors}
  holter-by-beat-backprop: {type: model, path: data/models/holter_by_beat/backprop.safetensors}
  holter-by-beat-ga: {type: model, path: data/models/holter_by_beat/ga.safetensors}
  holter-by-beat-hill-climb: {type: model, path: data/models/holter_by_beat/hill_climb.safetensors}
  holter-by-beat-tuned-backprop: {type: model, path: data/models/holter_by_beat/tuned_backprop.safetensors}
  holter-by-beat-downsample: {type: model, path: data/models/holter_by_beat/downsample.safetensors}
  holter-by-beat-neat: {type: model, path: data/models/holter_by_beat/neat.safetensors}
  holter-by-beat-svm-ga: {type: model, path: data/models/holter_by_beat/svm_ga.safetensors}
  holter-by-beat-topology-matrix: {type: model, path: data/models/holter_by_beat/topology_matrix.safetensors}
  holter-by-beat-topology-list: {type: model, path: data/models/holter_by_beat/topology_list.safetensors}
  holter-by-beat-topology-lsystem: {type: model, path: data/models/holter_by_beat/topology_lsystem.safetensors}
  holter-by-beat-champion: {type: model, path: data/models/holter_by_beat/champion.safetensors}
