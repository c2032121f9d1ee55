"""The quality of the answers, on what people bring, beside gensim, fastText and Stanford GloVe."""
