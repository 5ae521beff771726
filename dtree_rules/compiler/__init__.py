"""From a model to text and code. One lowering, then one small file for each target."""
