"""One file a public function of nodehone, named as it is called."""
