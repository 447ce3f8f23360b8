title: spacy-depprobe
description: >-
  Train a parser for each treebank, test each on all the others, and write a report.
  With no treebanks fetched or given, this runs on a small model-labelled sample, whose scores
  are a demonstration. To change a variable, name the folder too:
  `spacy project run all . --vars.treebanks DIR`.

vars:
  # Any folder of treebanks. `assets` means assets/ud once that is fetched, or else the sample.
  treebanks: assets
  parser: depprobe
  # true adds a segmenter, tags, features and lemmas, so that each pipeline reads raw text.
  full: false
  gpu_id: -1
  seeds: "41"
  # For the studies. `first` is the first treebank by name.
  target: first
  encoders: google-bert/bert-base-multilingual-cased FacebookAI/xlm-roberta-base
  full_parser: biaffine
  ud_url: https://github.com/UniversalDependencies

directories: [assets, configs, corpus, results, scripts, training]

assets:
  - dest: assets/ud/UD_Chinese-GSD
    git: {repo: "${vars.ud_url}/UD_Chinese-GSD", branch: r2.8, path: ""}
  - dest: assets/ud/UD_Swedish-Talbanken
    git: {repo: "${vars.ud_url}/UD_Swedish-Talbanken", branch: r2.8, path: ""}
  - dest: assets/ud/UD_Turkish-IMST
    git: {repo: "${vars.ud_url}/UD_Turkish-IMST", branch: r2.8, path: ""}
  - dest: assets/ud/UD_Arabic-PADT
    git: {repo: "${vars.ud_url}/UD_Arabic-PADT", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Basque-BDT
    git: {repo: "${vars.ud_url}/UD_Basque-BDT", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_English-EWT
    git: {repo: "${vars.ud_url}/UD_English-EWT", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Finnish-TDT
    git: {repo: "${vars.ud_url}/UD_Finnish-TDT", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Hebrew-HTB
    git: {repo: "${vars.ud_url}/UD_Hebrew-HTB", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Hindi-HDTB
    git: {repo: "${vars.ud_url}/UD_Hindi-HDTB", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Italian-ISDT
    git: {repo: "${vars.ud_url}/UD_Italian-ISDT", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Japanese-GSD
    git: {repo: "${vars.ud_url}/UD_Japanese-GSD", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Korean-GSD
    git: {repo: "${vars.ud_url}/UD_Korean-GSD", branch: r2.8, path: ""}
    extra: true
  - dest: assets/ud/UD_Russian-SynTagRus
    git: {repo: "${vars.ud_url}/UD_Russian-SynTagRus", branch: r2.8, path: ""}
    extra: true

workflows:
  all: [convert, train, evaluate, report]
  studies: [rank, layers, encoders, transfer, transfer-full, correlate, report]

commands:
  - name: convert
    help: Convert every treebank to corpus/NAME/*.spacy
    script:
      - >-
        python scripts/convert_each.py "${vars.treebanks}" corpus
    deps: ["${vars.treebanks}"]
    outputs: ["corpus"]

  - name: train
    help: Train a pipeline for each treebank, in training/NAME
    script:
      - >-
        python scripts/train_each.py "${vars.treebanks}" configs/${vars.parser}.cfg
        --corpus corpus --output training --full ${vars.full} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "corpus", "configs/${vars.parser}.cfg"]
    outputs: ["training"]

  - name: evaluate
    help: Test every pipeline on every treebank
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" transfer ROOT
        --models training -o results --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "training"]
    outputs: ["results/transfer.json"]

  - name: report
    help: Write results/report.html from all results so far
    script:
      - >-
        python -m spacy_depprobe report results
    no_skip: true
    outputs: ["results/report.html"]

  - name: rank
    help: Rank the other treebanks as sources for the target
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" rank "ROOT/${vars.target}"
        --sources ROOT -o results --seeds ${vars.seeds} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}"]
    outputs: ["results/rank.json"]

  - name: layers
    help: Score every layer on the target
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" layers "ROOT/${vars.target}"
        --config configs/${vars.parser}.cfg -o results --seeds ${vars.seeds} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "configs/${vars.parser}.cfg"]
    outputs: ["results/layers.json"]

  - name: encoders
    help: Rank encoders for the target
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" encoders "ROOT/${vars.target}" ${vars.encoders}
        --config configs/${vars.parser}.cfg -o results --seeds ${vars.seeds} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "configs/${vars.parser}.cfg"]
    outputs: ["results/encoders.json"]

  - name: transfer
    help: The probe's transfer matrix over seeds, and ranking without annotation
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" transfer ROOT --leave-one-out
        --config configs/${vars.parser}.cfg -o results/probe --seeds ${vars.seeds} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "configs/${vars.parser}.cfg"]
    outputs: ["results/probe/transfer.json"]

  - name: transfer-full
    help: The full parser's transfer matrix. It is slow, and resumes where it stopped
    script:
      - >-
        python scripts/depprobe_on.py "${vars.treebanks}" transfer ROOT
        --config configs/${vars.full_parser}.cfg -o results/${vars.full_parser}
        --seeds ${vars.seeds} --gpu-id ${vars.gpu_id}
    deps: ["${vars.treebanks}", "configs/${vars.full_parser}.cfg"]
    outputs: ["results/${vars.full_parser}/transfer.json"]

  - name: correlate
    help: How well the probe foretells the full parser
    script:
      - >-
        python -m spacy_depprobe correlate results/${vars.full_parser} results/probe -o results
    deps: ["results/probe/transfer.json", "results/${vars.full_parser}/transfer.json"]
    outputs: ["results/correlate.json"]
