"""From words to one vector for each word and layer."""
