# Stands for the option that `usual` names in config.yaml.
{}
