# Every study in params.yaml goes through these stages, and every learner trains on every study.
# A file in data/plan stands for all the code, library pins and study settings that one stage depends on.

vars:
  - watched.json # the folders of your own files, which the plan stage lists

stages:
  plan:
    cmd: python -m stages.plan
    params:
      - studies
      - learners
    deps:
      - constraints.txt
      - stages
      # All of the package but the bundled models, which are outputs.
      - ecgpipe/__init__.py
      - ecgpipe/__main__.py
      - ecgpipe/analysis
      - ecgpipe/beats
      - ecgpipe/cli.py
      - ecgpipe/console.py
      - ecgpipe/datasets
      - ecgpipe/errors.py
      - ecgpipe/evolution
      - ecgpipe/features
      - ecgpipe/fingerprint.py
      - ecgpipe/git.py
      - ecgpipe/jit.py
      - ecgpipe/learners
      - ecgpipe/output.py
      - ecgpipe/parallel.py
      - ecgpipe/params.py
      - ecgpipe/pipeline
      - ecgpipe/predictors
      - ecgpipe/project
      - ecgpipe/records
      - ecgpipe/report
      - ecgpipe/scoring
      - ecgpipe/settings.py
      - ecgpipe/sources
      - ecgpipe/training
    outs:
      - data/plan: {persist: true}

  watch:
    foreach: ${watched}
    do:
      cmd: python -m stages.watch ${key}
      deps:
        - data/plan/watch
        - ${item.folder}
      outs:
        - data/watch/${item.study}/${item.number}: {persist: true}

  download:
    foreach: ${studies}
    do:
      cmd: python -m stages.download ${key}
      deps:
        - data/plan/download/${key}
        - data/watch/${key}
      outs:
        - data/raw/${key}

  segment:
    foreach: ${studies}
    do:
      cmd: python -m stages.segment ${key}
      deps:
        - data/plan/segment/${key}
        - data/raw/${key}
      outs:
        - data/beats/${key}
        - data/external/${key}
        - metrics/${key}/detector.json: {cache: false}

  split:
    foreach: ${studies}
    do:
      cmd: python -m stages.split ${key}
      deps:
        - data/plan/split/${key}
        - data/beats/${key}
      outs:
        - data/splits/${key}

  train:
    matrix: &every_learner_on_every_study
      study: ${studies}
      learner: ${learners}
    cmd: python -m stages.train ${item.learner} ${item.study}
    params:
      - learners.${item.learner}
    deps:
      - data/plan/train/${item.learner}
      - data/beats/${item.study}
      - data/splits/${item.study}
    outs:
      - data/models/${item.study}/${item.learner}.safetensors
      - data/details/${item.study}/${item.learner} # holds the model's checksum
    plots:
      - metrics/${item.study}/curves/${item.learner}.csv: {cache: false, x: step, y: validation_error}

  evaluate:
    matrix: *every_learner_on_every_study
    cmd: python -m stages.evaluate ${item.learner} ${item.study}
    deps:
      - data/plan/evaluate/${item.study}
      - data/details/${item.study}/${item.learner}
      - data/beats/${item.study}
      - data/external/${item.study}
      - data/splits/${item.study}
    outs:
      - data/predictions/${item.study}/${item.learner}.csv
      - data/resampled/${item.study}/${item.learner}.json
      - metrics/${item.study}/${item.learner}.json: {cache: false}
    metrics:
      - metrics/${item.study}/${item.learner}.yaml: {cache: false}
    plots:
      - metrics/${item.study}/confusion/${item.learner}.csv: &confusion
          cache: false
          template: stages/confusion.json
          x: predicted
          y: truth

  champion:
    foreach: ${studies}
    do:
      cmd: python -m stages.champion ${key}
      deps:
        - data/plan/champion/${key}
        - data/details/${key}
        - data/beats/${key}
        - data/external/${key}
        - data/splits/${key}
      outs:
        - data/models/${key}/champion.safetensors
        - data/champions/${key}
        - data/predictions/${key}/champion.csv
        - data/resampled/${key}/champion.json
        - metrics/${key}/champion.json: {cache: false}
      metrics:
        - metrics/${key}/champion.yaml: {cache: false}
      plots:
        - metrics/${key}/confusion/champion.csv: *confusion

  compare:
    foreach: ${studies}
    do:
      cmd: python -m stages.compare ${key}
      deps:
        - data/plan/compare/${key}
        - metrics/${key}
        - data/details/${key}
        - data/resampled/${key}
        - data/predictions/${key}/champion.csv
        - data/raw/${key}
        - data/beats/${key}
        - data/splits/${key}
      outs:
        - data/reports/${key}/section.json
      plots:
        - data/reports/${key}/figures

  report:
    cmd: python -m stages.report
    deps:
      - data/plan/report
      - data/reports
    outs:
      - data/report.html
      - metrics/leaderboard.md: {cache: false}
      - metrics/comparison.json: {cache: false}
      - metrics/headline.svg: {cache: false}

  ec57:
    cmd: python -m stages.ec57
    deps:
      - data/plan/ec57
      - data/raw/arrhythmia
      - data/models/arrhythmia/champion.safetensors
    outs:
      - metrics/ec57.json: {cache: false}

  bundle:
    foreach: ${bundled}
    do:
      cmd: python -m stages.bundle ${key}
      params:
        - bundled.${key}
      deps:
        - data/plan/bundle/${key}
        - data/raw/${key}
        - data/beats/${key}
        - data/external/${key}
        - data/splits/${key}
      outs:
        - ecgpipe/bundled/${key}.safetensors: {cache: false}
        - ecgpipe/bundled/${key}.md: {cache: false}
        - metrics/bundled-${key}.json: {cache: false}

  episodes:
    cmd: python -m stages.episodes
    deps:
      - data/plan/episodes
    outs:
      - ecgpipe/bundled/ventricular_tachyarrhythmia.safetensors: {cache: false}
      - ecgpipe/bundled/ventricular_tachyarrhythmia.md: {cache: false}
      - ecgpipe/bundled/atrial_fibrillation.safetensors: {cache: false}
      - ecgpipe/bundled/atrial_fibrillation.md: {cache: false}
      - metrics/episodes.json: {cache: false}

  findings:
    cmd: python -m stages.findings
    deps:
      - data/plan/findings
      - ecgpipe/bundled/arrhythmia.safetensors
      - ecgpipe/bundled/rhythm.safetensors
      - ecgpipe/bundled/ventricular_tachyarrhythmia.safetensors
      - ecgpipe/bundled/atrial_fibrillation.safetensors
    outs:
      - ecgpipe/bundled/findings.md: {cache: false}
      - metrics/findings.json: {cache: false}

artifacts:
  models:
    path: data/models
    type: model
    desc: Every study's models, as <study>/<learner>.safetensors
