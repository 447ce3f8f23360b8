"""From words to one vector a word and layer, computed live or kept in the feature store."""
