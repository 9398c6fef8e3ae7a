"""Every option, declared once. Nothing here imports a numerical library, so that --help is instant."""
