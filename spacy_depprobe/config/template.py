"""The text of a training config, in parts."""

from .registry import MBERT

# `spacy debug` fills in no defaults, so every key that spaCy has is spelt out.
CONFIG = """\
# {summary}.
# spacy train THIS_FILE -o OUT --paths.train FILE --paths.dev FILE --nlp.lang CODE

[paths]
train = "assets/sample/UD_English-Sample/en_sample-ud-train.conllu"
dev = "assets/sample/UD_English-Sample/en_sample-ud-dev.conllu"
vectors = null
init_tok2vec = null

[system]
seed = 0
gpu_allocator = null

[nlp]
lang = "en"
pipeline = {pipeline}
batch_size = 1000
disabled = []
before_creation = null
after_creation = {after_creation}
after_pipeline_creation = null

[nlp.tokenizer]
{tokenizer}

[nlp.vectors]
@vectors = "spacy.Vectors.v1"

[components]
{components}
[corpora]

[corpora.train]
@readers = "spacy-depprobe.Corpus.v1"
path = ${{paths.train}}

[corpora.dev]
@readers = "spacy-depprobe.Corpus.v1"
path = ${{paths.dev}}

[training]
seed = {seed}
gpu_allocator = null
dropout = {dropout}
max_epochs = {epochs}
max_steps = 0
{no_patience}\
frozen_components = {frozen}
annotating_components = {frozen}
accumulate_gradient = 1
train_corpus = "corpora.train"
dev_corpus = "corpora.dev"
before_to_disk = null

[training.logger]
@loggers = "spacy.ConsoleLogger.v1"

[training.batcher]
@batchers = "spacy-depprobe.batch_by_sentences.v1"
size = {batch_size}
min_batches = {min_batches}

[training.optimizer]
@optimizers = "Adam.v1"
learn_rate = {learn_rate}
beta2 = {beta2}
L2 = {weight_decay}
L2_is_weight_decay = true
grad_clip = {grad_clip}
use_averages = false

[training.before_update]
@callbacks = "spacy-depprobe.recipe.v1"
schedule = "{schedule}"

{step_counts}\
[training.score_weights]
{score_weights}

[pretraining]

[initialize]
vectors = ${{paths.vectors}}
init_tok2vec = ${{paths.init_tok2vec}}
vocab_data = null
lookups = null
before_init = null
after_init = null

[initialize.components]

[initialize.tokenizer]
{segmenter_data}"""
FULL_SUMMARY = "From raw text to tokens, sentences, tags, features, lemmas and trees"
LANGUAGE_TOKENIZER = '@tokenizers = "spacy-depprobe.LanguageTokenizer.v1"'
#: The segmenter is trained when the pipeline is initialised.
SEGMENTER_DATA = "train = ${paths.train}\ndev = ${paths.dev}\n"
EPOCHS = """\
[training.{key}]
@misc = "spacy-depprobe.epochs.v1"
count = {count}
path = ${{paths.train}}
batch_size = ${{training.batcher.size}}
min_batches = ${{training.batcher.min_batches}}

"""
TRANSFORMER = f"""
[components.transformer]
factory = "transformer"

[components.transformer.model]
@architectures = "spacy-transformers.TransformerModel.v3"
name = "{MBERT}"

[components.transformer.model.get_spans]
@span_getters = "spacy-depprobe.sentence_spans.v1"

[components.transformer.model.transformer_config]
output_hidden_states = true
dtype = "float32"
"""
